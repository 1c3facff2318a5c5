#!/usr/bin/env bats
# What each release wrote in three jobs on the sandbox cluster must open, whole, in every later one.
# shellcheck disable=SC2016,SC2154
load ../lib/common

setup() {
    use_scratch
    : >slurm.conf
    export SLURM_CONF=$PWD/slurm.conf
}

@test "a released journal is shown record for record" {
    for journal in "$TOP"/tests/compat/*.jsonl; do
        rm -rf journal
        mkdir -p journal/sandbox/1/1
        cp "$journal" journal/sandbox/1/1
        is "$(dlbench show 1 --json | jq -cS . | sort)" "$(jq -cS . "$journal" | sort)"
        has "$(dlbench show 1)" 'task 1 on n1'
        holds "$(dlbench report "$journal" --json)" '(.cells | length) == 4 and (.limits | length) == 1 and (.interference | length) == 1 and .left_out == []'
    done
}

@test "released comments give the figures of their journal, to four digits" {
    for comments in "$TOP"/tests/compat/*.sacct; do
        figures() { dlbench report "$1" --json | jq -c '[.cells[] | [.workload, .platform, .setup, .throughput]] | sort'; }
        holds "[$(figures "$comments"), $(figures "${comments%.sacct}.jsonl")]" '
            transpose | length == 4 and all(.[0][:3] == .[1][:3] and (.[0][3] / .[1][3] - 1 | fabs) < 5e-4)'
        dlbench audit "$comments"
    done
}
