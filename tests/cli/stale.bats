#!/usr/bin/env bats
# A study's results count only while its file, its models and its programs are what they were.
# shellcheck disable=SC2016,SC2154
load ../lib/common

setup() {
    use_scratch
    printf '%s\n' '[study]' 'size = small' 'duration = 0.01' 'repeats = 2' 'jobs = 2' 'threads = 1' >s.ini
}

study() {
    dlbench study --local s.ini "$@"
}

measurements() {
    cat "$DLBENCH_JOURNAL_DIR"/local/*.jsonl | wc -l
}

command_is() {
    printf '%s\n' '[workload own]' 'metric = rate ([0-9.]+)' "command = $1" "${@:2}" >>s.ini
}

# reports SOURCE CELLS LEFT_OUT: each cell as its throughput and its jobs.
reports() {
    holds "$(dlbench report "$1" --json)" "(.cells | map([.throughput, .jobs])) == $2 and (.left_out | length) == $3"
}

@test "after an edit, the report has only what the file asks for, and undoing it loses nothing" {
    command_is 'echo rate 10'
    study
    sed -i 's/rate 10/rate 20/' s.ini
    reports s.ini '[]' 2
    study
    for source in s.ini s.study s.study/; do reports $source '[[20, 2]]' 2; done
    has "$(dlbench report s.ini)" '2 runs are left out as out of date'
    sed -i 's/rate 20/rate 10/' s.ini
    study
    reports s.ini '[[10, 2]]' 2
    is "$(measurements)" 4
    # A copy of the folder has no file to go by.
    cp -r s.study copy.study
    holds "$(dlbench report copy.study --json)" '(.cells | length) == 2'
}

@test "results of old options are not pooled with the new" {
    echo 'workloads = resnet50' >>s.ini
    study
    sed -i 's/duration = 0.01/duration = 0.02/' s.ini
    study
    holds "$(dlbench report s.ini --json)" '(.cells | map(.jobs)) == [2] and (.left_out | map(.reason | test("no longer asks"))) == [true, true]'
}

@test "a tuning's finalists are what its file asks for" {
    need_cores 2
    sed -i '/threads/d' s.ini
    printf '%s\n' 'workloads = resnet50' 'placements = compact' 'batch = 1' >>s.ini
    study --tune
    holds "$(dlbench report s.ini --json)" '(.cells | map(.jobs)) == [3, 3] and .left_out == []'
}

@test "a changed script is run again, and its old results are set aside" {
    echo 'echo rate 10' >'my script.sh'
    command_is "sh 'my script.sh'"
    study
    touch 'my script.sh'
    study
    is "$(measurements)" 2
    echo 'echo rate 20' >'my script.sh'
    reports s.ini '[]' 2
    run -0 --separate-stderr study --status --json
    holds "$output" '.missing == 2'
    has "$stderr" 'the file my script.sh has changed, so 2 runs must be repeated'
    [[ ! -e s.study/stale ]]
    run -0 study
    has "$output" 's.study/stale'
    reports s.ini '[[20, 2]]' 0
    reports s.study/stale '[[10, 2]]' 0
}

@test "--keep accepts a change for good, and a file that is gone is no change" {
    echo 'rate 10' >figure.txt
    command_is 'cat figure.txt'
    study
    echo 'rate 10 ' >figure.txt
    study --keep
    study
    rm figure.txt
    study
    is "$(measurements)" 2
    reports s.ini '[[10, 2]]' 0
}

@test "a file that the command writes is no source" {
    echo old >log.txt
    command_is 'date +%N >>log.txt; date +%N >new.txt; echo rate 10'
    study
    study
    sed -i 's/jobs = 2/jobs = 3/' s.ini
    study
    study
    is "$(measurements)" 3
    reports s.ini '[[10, 3]]' 0
}

@test "a program on the PATH, a model's folder and listed sources count" {
    mkdir bin model data
    printf '#!/bin/sh\necho rate 10\n' >bin/program
    chmod +x bin/program
    touch model/config.json model/weights data/a
    command_is 'A=1 program --model=model' 'sources = data'
    export PATH=$PWD/bin:$PATH
    study
    for file in bin/program model/weights data/a; do
        echo '#' >>$file
        holds "$(study --status --json)" '.missing == 2'
        study
    done
    is "$(measurements)" 8
    # A report may be made where the programs are other ones.
    echo '#' >>bin/program
    reports s.ini '[[10, 2]]' 0
}

@test "changed weights, and another dlbench, are run again" {
    dlbench export --size small --output weights
    printf '%s\n' '[workload resnet50]' 'options = --weights weights' >>s.ini
    study
    holds "$(study --status --json)" '.missing == 0'
    { cat "$BUILD/runner/dlbench" && echo; } >other && chmod +x other
    run -0 ./other study --local s.ini --status
    has "$output" 'dlbench itself has changed'
    printf '\1' | dd of=weights/model.safetensors bs=1 seek=100000 conv=notrunc status=none
    reports s.ini '[]' 2
    study
    holds "$(dlbench report s.ini --json)" '(.cells | map(.jobs)) == [2] and .left_out == []'
    is "$(measurements)" 4
}

@test "a key reaches its flag" {
    printf '%s\n' 'workloads = llama3.1-8b' 'scenario = Server' 'first_token_bound = 500' 'token bound = 20,5' 'max-duration = 9' 'batch = 4' >>s.ini
    has "$(study --dry-run)" '--size=small --scenario=server --first-token-bound=500 --token-bound=20.5 --max-duration=9 --duration=0.01'
}
