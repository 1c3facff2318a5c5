#!/usr/bin/env bats
# The record of jobs that asked for nothing: what it says, what it costs, and AdminComment.
# shellcheck disable=SC2016,SC2154
export CLUSTER_CONF=Epilog=@FOLDER@/epilog
load ../lib/cluster

in_admin_comment() {
    settings "$@" 'record = admin-comment' "spool_dir = $CLUSTER/spool/dlbench"
}

admin_comment_has() {
    has "$(user sacct -XnP -j "$1" -o admincomment)" "$2"
}

# Prints the job's id.
run_heterogeneous() {
    user srun --quiet --mpi=none -p other -w n1 printenv SLURM_JOB_ID : -w n2 true
}

sql() {
    admin mariadb --no-defaults --socket="$CLUSTER/run/mariadb" --skip-column-names --delimiter=// slurm_acct_db --execute "$1"
}

# refuse_writes COUNT: of AdminComment. A sequence counts them, as no rollback undoes that.
refuse_writes() {
    sql "CREATE OR REPLACE SEQUENCE writes //
        CREATE OR REPLACE TRIGGER refuse BEFORE UPDATE ON sandbox_job_table FOR EACH ROW
        IF NOT NEW.admin_comment <=> OLD.admin_comment AND NEXTVAL(writes) <= $1 THEN SIGNAL SQLSTATE '45000'; END IF"
}

logged() {
    has "$(cat "$CLUSTER"/log/slurmd-*.log)" "$1"
}

@test "a step's comment has all its tasks and nodes, and threads only where they are known" {
    settings 'mode = observe'
    user srun -N 2 -n 4 true
    first=$(latest)
    user env OMP_NUM_THREADS=3 srun -N 2 -n 4 true
    second=$(latest)
    has "$(comment_of "$first")" 'nodes=n[1-2],tasks=4,'
    has "$(comment_of "$first")" ',nnodes=2,'
    lacks "$(comment_of "$first")" threads=
    has "$(comment_of "$second")" ',threads=3,'
    eventually audit_holds "[.job_id, .user, .nodes] == [\"$second\", \"$(user id -un)\", \"n[1-2]\"]" --only oversubscribed
}

@test "each job of an array and each part of a heterogeneous job gets its own comment" {
    settings 'mode = observe'
    parts=$(run_heterogeneous)
    array=$(user sbatch --parsable --array 1-4 --wrap true)
    for index in 1 2 3 4; do
        has "$(comment_of "${array}_$index")" how=observed
    done
    has "$(comment_of "$parts+0")" 'part=other,nodes=n1,'
    has "$(comment_of "$parts+1")" 'part=cpu,nodes=n2,'
}

@test "a job costs the controller two requests at most, whatever its steps" {
    ((EUID == 0)) || skip 'needs root, to tell users apart'
    expected='no-plugin 0.00 0 opt-in 0.00 0 observe 2.00 2 default 2.00 2 admin-comment 0.00 2'
    # On an overloaded machine, a job this short may end before its comment is set.
    for _ in 1 2 3; do
        run -0 env DLBENCH_BUILD="$BUILD" "$TOP/contrib/benchmarks/requests" 2
        counted=$(awk 'NR > 1 { print $1, $3, $4 }' <<<"$output" | xargs)
        [[ $counted != "$expected" ]] || break
    done
    is "$counted" "$expected"
}

@test "slurmd's log says why a job is not recorded, and the job hears nothing" {
    settings 'mode = observe'
    sed -i "s|program=.*|program=/nowhere/dlbench|" "$CLUSTER/etc/plugstack.conf"
    is "$(user srun echo ran 2>&1)" ran
    eventually logged "job $(latest)'s placement is not recorded: cannot start /nowhere/dlbench: No such file"
    # Here Slurm refuses the helper, as it asks about a job that does not exist.
    printf '#!/bin/sh\nexec %s "$@" --job 999999\n' "$CLUSTER/home/runner/dlbench" >"$CLUSTER/astray"
    chmod 755 "$CLUSTER/astray"
    sed -i "s|program=.*|program=$CLUSTER/astray|" "$CLUSTER/etc/plugstack.conf"
    job=$(batch 'echo ran')
    is "$(output_of "$job")" ran
    eventually grep -E "job $job's placement is not recorded: scontrol: .*Invalid job id" "$CLUSTER"/log/slurmd-*.log
}

@test "the epilog writes AdminComment beside other tools' texts, and leaves Comment alone" {
    in_admin_comment 'mode = default'
    texts=('' "it's \\ Theirs" '{"gpu": "a\"b"}')
    for text in "${texts[@]}"; do
        jobs+=("$(user sbatch --parsable --hold --comment Mine -c 2 --wrap 'srun -c 2 true; srun -c 2 true')")
        [[ -z $text ]] || admin scontrol update "JobId=${jobs[-1]}" "AdminComment=$text"
        admin scontrol release "${jobs[-1]}"
    done
    parts=$(run_heterogeneous)
    array=$(user sbatch --parsable --array 1-2 --wrap true)
    for job in "${jobs[@]}" "${array}_1" "${array}_2"; do
        eventually admin_comment_has "$job" 'dlbench/1{@a:part=cpu,'
    done
    eventually admin_comment_has "$parts+0" 'part=other,nodes=n1,'
    eventually admin_comment_has "$parts+1" 'part=cpu,nodes=n2,'
    admin_comment_has "${jobs[1]}" "${texts[1]} dlbench/1{"
    holds "$(user sacct -XnP -j "${jobs[2]}" -o admincomment)" '.gpu == "a\"b" and (.dlbench | test("how=applied"))'
    is "$(comment_of "${jobs[0]}")" Mine
    is "$(updates_of "${array}")" 0
    is "$(ls "$CLUSTER/spool/dlbench")" ''
}

@test "the epilog writes again after the database has refused, and in the end reports the refusal" {
    command -v mariadb >/dev/null || skip "needs MariaDB's client"
    in_admin_comment
    refuse_writes 1
    eventually admin_comment_has "$(batch --dlbench-placement=compact true)" place=compact
    is "$(sql 'SELECT NEXTVAL(writes)')" 3

    refuse_writes 1000
    job=$(batch --dlbench-placement=compact true)
    eventually grep -r "job $job: slurmdbd did not set AdminComment" "$CLUSTER/spool/dlbench"
    sql 'DROP TRIGGER refuse'
    is "$(sql 'SELECT NEXTVAL(writes)')" 4
    is "$(user sacct -XnP -j "$job" -o admincomment)" ''
}

@test "audit and report believe AdminComment, and say what is self-reported" {
    in_admin_comment
    job=$(batch --dlbench-placement=scatter "srun runner ${QUICK[*]}")
    eventually admin_comment_has "$job" resnet50@
    admin sacctmgr -i modify job "jobid=$job" set 'comment=dlbench/1{@a:place=l3 bert@a=9999/s}'
    eventually audit_holds "[.job_id, .policy, .source] == [\"$job\", \"scatter\", \"admin-comment\"]" --placement scatter
    report=$(user sacct -XP -j "$job" -o jobid,nodelist,admincomment,comment | user dlbench report - --json)
    holds "$report" '[.cells[].workload] == ["resnet50"] and any(.. | strings; test("AdminComment"))'
}

@test "doctor proves the epilog, and an epilog that fails drains no node" {
    in_admin_comment
    run -0 user dlbench doctor --submit --json
    is "$(jq -r 'select(.check == "epilog") | .status' <<<"$output" | xargs)" 'ok ok'
    mv "$CLUSTER/dlbench-epilog" "$CLUSTER/moved"
    batch --dlbench-placement=compact true
    mv "$CLUSTER/moved" "$CLUSTER/dlbench-epilog"
}

@test "Slurm's variables of the user change nothing that dlbench reads" {
    own=(env SLURM_TIME_FORMAT=relative SACCT_FORMAT=state SQUEUE_FORMAT2=name SQUEUE_STATES=PENDING SQUEUE_USERS=root
        SQUEUE_PARTITION=other SINFO_FORMAT=%a SINFO_PARTITION=cpu SCONTROL_FEDERATION=1 SLURM_CLUSTERS=)
    settings '[partition other]' 'mode = observe'
    record=$(user srun --dlbench-placement=compact "${own[@]}" runner "${QUICK[@]}" --json)
    job=$(latest)
    has "$(comment_of "$job")" resnet50@
    holds "$record" ".allocation.submit_time == $(user env SLURM_TIME_FORMAT=%s sacct -XnP -j "$job" -o submit)"
    is "$(user "${own[@]}" dlbench show "$job" --json | tail -n 1)" "$record"
    is "$(user "${own[@]}" dlbench doctor)" "$(user dlbench doctor)"
    eventually audit_holds ".job_id == \"$job\"" --list
    is "$(user "${own[@]}" dlbench audit --starttime now-1hour --list)" "$(user dlbench audit --starttime now-1hour --list)"
}

@test "prune keeps the journal of a running job, however old" {
    user env DLBENCH_JOURNAL_DIR=pruned srun runner "${QUICK[@]}"
    ended=$(latest)
    running=$(user env DLBENCH_JOURNAL_DIR=pruned sbatch --parsable --wrap "runner ${QUICK[*]}; touch waits; sleep 600")
    eventually test -e "$CLUSTER/home/waits"
    user find pruned -exec touch -d '40 days ago' {} +
    run -0 user env DLBENCH_JOURNAL_DIR=pruned SQUEUE_STATES=PENDING dlbench prune --older-than 30d
    user scancel "$running"
    has "$output" "removed pruned/sandbox/$ended/"
    has "$output" 'its job is running or queued'
    is "$(ls "$CLUSTER/home/pruned/sandbox")" "$running"
}
