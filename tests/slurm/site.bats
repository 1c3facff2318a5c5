#!/usr/bin/env bats
# The administrator's side: settings, faults of the node, doctor and audit.
# shellcheck disable=SC2016,SC2154
load ../lib/cluster

STATE='echo $OMP_NUM_THREADS@$(grep Cpus_allowed_list /proc/self/status | cut -f 2)'

@test "the shipped settings are the built-in ones" {
    cp "$TOP/etc/dlbench.conf" "$CLUSTER/etc"
    has "$(user dlbench doctor)" 'dlbench.conf: mode opt-in'
    sed -E 's/^#([a-z_]+ =|\[)/\1/; s/bigmem/other/' "$TOP/etc/dlbench.conf" >"$CLUSTER/etc/dlbench.conf"
    holds "$(user env DLBENCH_JOURNAL_DIR=j dlbench doctor --json | jq -s)" 'all(.check != "settings" or .status != "fail")'
}

@test "observe records each job once and changes nothing" {
    settings 'mode = observe'
    # Without --overlap, a step gets CPU 1 if Slurm has not yet freed the last step's CPU.
    job=$(batch -c 2 "sleep 0.5; for i in 1 2 3; do srun --overlap -c 1 -n 1 sh -c '$STATE'; done; env | grep -c ^DLBENCH_[^C]")
    is "$(output_of "$job" | xargs)" '@0 @0 @0 0'
    has "$(comment_of "$job")" 'place=none,cpus=0-1,smt=off,how=observed}'
    is "$(updates_of "$job")" 1
}

@test "default places jobs that asked for nothing, by their partition" {
    settings 'mode = default' '[partition other]' 'placement = scatter' 'threads = 1'
    is "$(user srun -c 2 sh -c "$STATE")" 2@0-1
    is "$(user srun -c 2 -p other sh -c "$STATE; sleep 0.5")" 1@0
    has "$(comment_of "$(latest)")" 'part=other'
    is "$(user srun --quiet --label --mpi=none -c 2 -p other -w n1 sh -c "$STATE" : -c 2 -w n2 sh -c "$STATE" | sort | xargs)" '0: 1@0 1: 2@0-1'
    is "$(user srun -c 2 -p other --dlbench-placement=none sh -c "$STATE")" @0-1
}

@test "a default that does not fit never fails a job that asked for nothing" {
    settings 'mode = default' 'threads = 64'
    is "$(user srun sh -c "$STATE" 2>&1)" @0
    settings 'mode = default' 'numa = bind:77'
    is "$(user srun -c 2 sh -c "$STATE" 2>&1)" @0-1
}

@test "a partition allows only its own policies" {
    settings '[partition other]' 'allowed = compact, numa'
    user srun --dlbench-placement=scatter true
    run -1 user srun -p other --dlbench-placement=scatter true
    has "$output" 'partition other does not allow placement scatter; choose one of: compact, numa, none'
}

@test "a forbidden policy is refused before the job queues, unless one of its partitions allows it" {
    settings '[partition cpu]' 'allowed = compact'
    before=$(latest)
    for submit in 'sbatch --hold --wrap' 'sbatch --hold -p cpu --wrap' salloc srun; do
        read -ra words <<<"$submit"
        run -1 user "${words[0]}" --dlbench-placement=scatter "${words[@]:1}" true
        has "$output" 'partition cpu does not allow placement scatter'
    done
    run -1 user sbatch <<<$'#!/bin/sh\n#SBATCH --partition=cpu --dlbench-placement=scatter\ntrue'
    is "$(latest)" "$before"
    user scancel "$(user sbatch --parsable --hold -p cpu,other --dlbench-placement=scatter --wrap true)"
}

@test "a site rolls out by user, account and QOS" {
    # Without a default QOS, a new association can crash the controller of Slurm 22.05.
    admin sacctmgr -i add account lab qos=normal defaultqos=normal
    admin sacctmgr -i add user "$(user id -un)" account=lab qos=normal defaultqos=normal
    placed() {
        user srun -c 2 "$@" sh -c "$STATE"
    }
    settings '[account Lab]' 'mode = default'
    is "$(placed -A lab)" 2@0-1
    settings '[account physics]' 'mode = default' '[qos long]' 'mode = default' '[user nobody]' 'mode = default'
    is "$(placed -A lab)" @0-1
    settings '[qos normal]' 'mode = default'
    is "$(placed -A lab -q normal)" 2@0-1
    settings 'mode = default' "[user nobody, $(user id -un)]" 'mode = opt-in'
    is "$(placed)" @0-1
}

@test "the off switch" {
    settings 'enabled = no' 'mode = default'
    run -0 user srun -c 2 --dlbench-threads=1 sh -c "$STATE"
    has "$output" 'switched off'
    has "$output" @0-1
    settings 'enabled = no' 'mdoe = default'
    has "$(user srun -c 2 --dlbench-threads=1 sh -c "$STATE")" @0-1
}

@test "the site's journal folder serves the runner and show" {
    mkdir -m 1777 "$CLUSTER/journals"
    settings "journal_dir = $CLUSTER/journals"
    user srun --dlbench-placement=compact runner "${QUICK[@]}"
    is "$(cat "$CLUSTER/journals/$(user id -un)/sandbox/$(latest)"/*/*.jsonl)" "$(user dlbench show "$(latest)" --json)"
}

@test "a broken settings file is logged with its line, and jobs run" {
    for _ in required optional; do
        settings 'mode = default' '' 'placement = tight'
        is "$(user srun -c 2 sh -c "$STATE" 2>&1)" @0-1
        has "$(cat "$CLUSTER"/log/slurmd-*.log)" "dlbench.conf:3: placement: 'tight' is not one of"
        run -0 user srun -c 2 --dlbench-threads=1 sh -c "$STATE"
        has "$output" 'dlbench.conf:3:'
        has "$output" 1@0
        for make in mkfifo mkdir 'ln -s /dev/zero' 'cp /bin/sh' 'truncate -s 1G'; do
            rm -rf "$CLUSTER/etc/dlbench.conf"
            $make "$CLUSTER/etc/dlbench.conf"
            is "$(user sbatch --wait --quiet --output /dev/null --dlbench-placement=compact --wrap true)" ''
        done
        rm "$CLUSTER/etc/dlbench.conf"
        sed -i s/^required/optional/ "$CLUSTER/etc/plugstack.conf"
    done
}

@test "doctor passes a sound installation, and proves it with a job" {
    run -0 user dlbench doctor --submit --json
    is "$(jq -r 'select(.status == "ok") | .check' <<<"$output" | xargs)" \
        'slurm plugstack plugin program settings accounting tasks journal job binding comment sacct'
}

@test "doctor says how to mend each fault" {
    fails() {
        run -1 --separate-stderr user "${@:3}" dlbench doctor --json
        has "$(jq -r "select(.check == \"$1\" and .status == \"fail\") | .detail, .mend" <<<"$output")" "$2"
    }
    fails journal 'set journal_dir or DLBENCH_JOURNAL_DIR' env DLBENCH_JOURNAL_DIR=/proc/x
    settings '' 'nonsense'
    fails settings 'dlbench.conf:2:'
    settings '[partition cpu, ohter]' 'mode = observe'
    fails settings 'there is no such partition'
    echo 'const unsigned plugin_version = 20 << 16 | 11 << 8;' | cc -shared -x c -o "$CLUSTER/etc/spank_dlbench.so" -
    echo "optional $CLUSTER/etc/spank_dlbench.so" >"$CLUSTER/etc/old.stack"
    echo 'include *.stack' >"$CLUSTER/etc/plugstack.conf"
    fails plugin 'is built for Slurm 20.11; this is Slurm 2'
    fails program 'program=/PATH'
    : >"$CLUSTER/etc/plugstack.conf"
    fails plugstack 'have exactly one line'
}

@test "doctor's job finds a helper, a journal and settings that the node does not share" {
    ((EUID == 0)) || skip 'needs root, to mount'
    mkdir -m 1777 "$CLUSTER/private"
    settings "journal_dir = $CLUSTER/private"
    sed -i "s|program=.*|program=$CLUSTER/private/dlbench|" "$CLUSTER/etc/plugstack.conf"
    # The login node has a folder and a file of its own.
    run -1 --separate-stderr admin unshare --mount sh -ec 'mount -t tmpfs none ../private; cp runner/dlbench ../private
        { cat ../etc/dlbench.conf; echo mode = observe; } >../private/conf; mount --bind ../private/conf ../etc/dlbench.conf
        dlbench doctor --submit --json'
    is "$(jq -r 'select(.status == "fail") | .check' <<<"$output" | xargs)" 'settings journal program'
}

@test "every form of sacct's output gives the job that the live database gives" {
    job=$(batch -p other -J 'a|b, c' --comment $'x|y\nz' $'srun --dlbench-placement=compact true | cat\necho 7|cat')
    eventually audit_holds "select(.job_id == \"$job\").policy == \"compact\"" --list
    names=jobid,account,user,partition,nodelist
    for form in '-P -o ALL' "-p --delimiter=@@ -o jobname,$names,comment,submitline" "-o comment%900,jobname,$names"; do
        is "$(user sh -c "sacct -j $job $form | dlbench audit - --list --json")" "$(user dlbench audit --list --json | tail -n 1)"
    done
    holds "$(user sh -c "sacct -j $job --json | dlbench audit - --list --json")" "[.job_id, .partition, .policy] == [\"$job\", \"other\", \"compact\"]"
}

@test "audit reads the live database, with sacct's filters" {
    user env OMP_NUM_THREADS=16 srun -p other --comment $'two\nlines|' --dlbench-placement=l3 sleep 0.5
    job=$(latest)
    eventually audit_holds "any(.policies[]; .policy == \"l3\") and all(.policies[]; .partition == \"other\")
        and [.oversubscribed[].job_id] == [\"$job\"]" --partition other --user "$(user id -un)"
}

# These two change the daemons' own state, so they come last.
@test "an unreadable topology fails only the jobs that need it" {
    pid=$(<"$CLUSTER/run/slurmd-n2.pid")
    admin kill "$pid"
    eventually admin test ! -e "/proc/$pid"
    admin env HWLOC_SYNTHETIC="core:$(nproc) pu:1" slurmd -N n2 3>&-
    for _ in required optional; do
        settings 'mode = default'
        is "$(user srun -w n2 echo ran 2>&1)" ran
        job=$(batch -w n2 --dlbench-placement=compact 'echo ran')
        has "$(output_of "$job")" 'hwloc describes another machine'
        sed -i s/^required/optional/ "$CLUSTER/etc/plugstack.conf"
    done
}

@test "doctor notices comments that never reach sacct" {
    sed -i /AccountingStoreFlags/d "$CLUSTER/etc/slurm.conf"
    admin scontrol reconfigure
    eventually admin bash -c 'scontrol show config | grep "AccountingStoreFlags.*null"'
    run -1 user dlbench doctor
    has "$output" 'add job_comment to AccountingStoreFlags'
}
