# A sandbox cluster for each bats file, and ways to use it.
# shellcheck disable=SC2154
load ../lib/common

cluster_missing() {
    local program
    [[ -f $BUILD/spank_dlbench.so ]] || echo 'needs the plugin'
    for program in slurmd slurmctld slurmdbd munged mariadbd; do
        PATH=$PATH:/usr/sbin command -v "$program" >/dev/null || echo "needs $program"
    done
    unshare --net true 2>/dev/null || unshare --net --map-current-user true 2>/dev/null || echo 'needs namespaces'
}

setup_file() {
    MISSING=$(cluster_missing | head -n 1)
    export MISSING
    [[ -z $MISSING ]] || return 0
    CLUSTER=$(mktemp -d /tmp/dlbench-test.XXXXXX)
    export CLUSTER
    "$TOP/contrib/cluster" up "$CLUSTER" "$BUILD"
    cp "$CLUSTER/etc/plugstack.conf" "$CLUSTER/etc/plugstack.first"
}

teardown_file() {
    [[ -z ${CLUSTER:-} ]] || "$TOP/contrib/cluster" down "$CLUSTER"
}

setup() {
    [[ -z $MISSING ]] || skip "$MISSING"
    need_cores 2
    eventually no_job_is_completing
    rm -rf "$CLUSTER/etc/dlbench.conf"
    cp "$CLUSTER/etc/plugstack.first" "$CLUSTER/etc/plugstack.conf"
}

# Whatever a test did, no node may be drained by it.
teardown() {
    [[ -n $MISSING ]] || is "$(admin sinfo -h -t drain,down -o '%N %E')" ''
}

no_job_is_completing() {
    is "$(admin squeue -h -t completing)" ''
}

# srun returns before Slurm has freed its CPUs. A job submitted in between would get other CPUs or another node.
user() {
    [[ ! $* =~ srun|sbatch|salloc ]] || eventually no_job_is_completing >&2
    timeout 300 "$TOP/contrib/cluster" run "$CLUSTER" "$@"
}

admin() {
    timeout 300 "$TOP/contrib/cluster" admin "$CLUSTER" "$@"
}

settings() {
    printf '%s\n' "$@" >"$CLUSTER/etc/dlbench.conf"
}

eventually() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        "$@" &>/dev/null && return
        sleep 0.2
    done
    "$@"
}

is_over() {
    local states
    states=$(user sacct -XnP -j "$1" -o state)
    [[ -n $states && ! $states =~ PENDING|RUNNING|REQUEUED ]]
}

# batch OPTION... SCRIPT: submits, waits for the end, and prints the job's id.
batch() {
    local job
    job=$(user sbatch --parsable "${@:1:$#-1}" --wrap "${*: -1}")
    eventually is_over "$job" >&2
    echo "$job"
}

output_of() {
    cat "$CLUSTER/home/slurm-$1.out"
}

# The id of the job that was submitted last.
latest() {
    user squeue -h -t all -o %A | sort -n | tail -n 1
}

comment_of() {
    eventually is_over "$1" >&2
    user sacct -XnP -j "$1" -o comment
}

count() {
    grep -oF -- "$2" <<<"$1" | wc -l
}

# How often the controller has changed a job's comment.
updates_of() {
    grep -c "setting comment to .* for JobId=$1\$" "$CLUSTER/log/slurmctld.log" || true
}

# audit_holds EXPRESSION OPTION...: a short job takes some seconds to be found by time.
audit_holds() {
    holds "$(admin dlbench audit --starttime now-1hour --endtime now+1hour --json "${@:2}")" "$1"
}
