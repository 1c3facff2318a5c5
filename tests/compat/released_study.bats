#!/usr/bin/env bats
# A study that 0.1.0 ran on one machine, and the keys that it gave the runs of one for a cluster.
# shellcheck disable=SC2016,SC2154
load ../lib/common

setup() {
    use_scratch
    : >slurm.conf
    export SLURM_CONF=$PWD/slurm.conf
    cp -r "$TOP"/tests/compat/0.1.0-study/* .
    chmod -R u+w .
    mkdir -p local.study/arrays
}

@test "a released study reports whole, and resumes with nothing run again" {
    whole='(.cells | map([.workload, .jobs])) == [["resnet50", 2], ["script", 2]] and .left_out == []'
    holds "$(dlbench report local.ini --json)" "$whole"
    for _ in 1 2; do
        holds "$(dlbench study --local local.ini --json)" '.done == 4 and .missing == 0'
    done
    [[ ! -e journal ]]
    diff -r local.study/results "$TOP/tests/compat/0.1.0-study/local.study/results"
    holds "$(dlbench report local.study --json)" "$whole"
}

@test "new runs join a released study's cells, and a later change is noticed" {
    sed -i 's/jobs = 2/jobs = 3/; s/resnet50, script/script/' local.ini
    dlbench study --local local.ini
    holds "$(dlbench report local.ini --json)" '(.cells | map([.workload, .jobs])) == [["script", 3]]'
    echo 'echo rate 25' >rate.sh
    holds "$(dlbench study --local local.ini --status --json)" '.missing == 3'
}

@test "runs keep their released keys" {
    is "$(dlbench study --dry-run cluster.ini | grep -oE 'results/[0-9a-f]+' | sort)" "$(<cluster.keys)"
}
