#!/usr/bin/env bats
# Users' own models and programs, from srun to sacct.
# shellcheck disable=SC2016,SC2154
load ../lib/cluster

# As a plain user if that user can reach the Python.
job() {
    local who=admin
    ! user "$PYTHON" -c "open('$TOP/README.md')" 2>/dev/null || who=user
    RECORD=$($who env DLBENCH_JOURNAL_DIR=journal-$who DLBENCH_ONNXRUNTIME="${DLBENCH_ONNXRUNTIME:-}" \
        srun -c 2 --dlbench-placement=compact "$@" | tee "$BATS_TEST_TMPDIR/output" | tail -n 1)
}

# The job's comment has the record's throughput, to four digits, and its observed placement.
accounted() {
    local comment
    comment=$(comment_of "$(jq .allocation.job_id <<<"$RECORD")")
    has "$comment" "place=compact,cpus=$(jq -r .placement.observed.cpus <<<"$RECORD"),threads=2,smt=off,numa=local,mems=0,engine=$1"
    lacks "$comment" how=
    [[ $comment =~ \ $2@a=([0-9.]+)/s ]]
    holds "$RECORD" ".valid and .placement.observed.cores == 2 and (${BASH_REMATCH[1]} / .result.throughput - 1 | fabs) < 1e-3"
}

@test "a model from a hub runs on ONNX Runtime" {
    need_python huggingface_hub
    need_onnxruntime
    "$PYTHON" -c 'import sys, huggingface_hub as hub
hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", local_dir=sys.argv[1])' "$CLUSTER/home/hub" || skip 'needs Hugging Face'
    chmod -R a+rX "$CLUSTER/home/hub"
    job dlbench run --model hub/onnx/model.onnx --name minilm --shape sequence_length=32 --duration 0.2 --json
    accounted onnxruntime,prec=fp32 minilm
}

@test "a LoadGen harness ends with LoadGen's own figure" {
    need_python mlperf_loadgen numpy
    # One BLAS thread, as two that spin for each other crawl on a busy machine.
    job dlbench wrap --json -- sh -c 'mkdir logs && cd logs && OPENBLAS_NUM_THREADS=1 exec "$@"' sh "$PYTHON" "$TOP/contrib/examples/loadgen_harness.py"
    accounted wrap loadgen_harness
    holds "$RECORD" ".result.throughput == $(sed -n 's/^Samples per second: //p' "$CLUSTER/home/logs/mlperf_log_summary.txt")"
}

@test "a PyTorch script" {
    need_python torchvision
    job dlbench wrap --json --metric 'images/s: ([0-9.]+)' -- "$PYTHON" "$TOP/contrib/examples/pytorch_resnet.py"
    accounted wrap pytorch_resnet
    holds "$RECORD" ".placement.observed.busy_threads == 2 and .result.throughput == $(sed -n 's|^images/s: ||p' "$BATS_TEST_TMPDIR/output")"
}

@test "Detectron2's evaluation loop" {
    need_python detectron2
    job dlbench wrap --json -- "$PYTHON" "$TOP/contrib/examples/detectron2_evaluate.py"
    accounted wrap detectron2_evaluate
    holds "$RECORD" "(.result.throughput * $(sed -n 's|.*Total inference time: .*(\([0-9.]*\) s.*|\1|p' "$BATS_TEST_TMPDIR/output") - 1 | fabs) < 1e-9"
}

@test "--dlbench-measure wraps the command, or on an older Slurm gives the line that does" {
    if [[ $(user srun --version) =~ \ (2[0-2]\.|23\.02) ]]; then
        run ! user srun --dlbench-measure touch ran
        has "$output" 'needs Slurm 23.11 or later'
        has "$output" 'dlbench wrap -- COMMAND'
        [[ ! -e $CLUSTER/home/ran ]]
        return
    fi
    run -0 --separate-stderr user env DLBENCH_METRIC='rate (.*)' srun --dlbench-placement=compact --dlbench-measure echo rate 42
    is "$output" 'rate 42'
    has "$(comment_of "$(latest)")" 'place=compact,cpus=0,threads=1,smt=off,numa=local'
    has "$(comment_of "$(latest)")" ' echo@a=42.00/s,n=1}'
    run -3 user srun --dlbench-measure sh -c 'exit 3'
    has "$(comment_of "$(latest)")" 'sh@a=none,n=0,valid=no'
    job=$(batch --dlbench-measure --export=ALL,DLBENCH_SAMPLES=5 "srun true; srun runner ${QUICK[*]}")
    is "$(user dlbench show "$job" --json | jq -r 'select(.scope == "step") | .workload.name' | xargs)" 'true resnet50'
}

@test "wrapped tasks are summed, and a signal from Slurm arrives once" {
    run -0 --separate-stderr user srun -n 2 --dlbench-placement=compact dlbench wrap --json --metric 'rate (.*)' -- sh -c 'sleep 2; echo rate 1$SLURM_PROCID >&2'
    holds "$(head -n 1 <<<"$output")" '.scope == "step" and .result.throughput == 21'
    job=$(user sbatch --parsable --wrap "srun dlbench wrap --samples 1 -- bash -c 'trap \"echo got; n=3\" USR1; n=-1; echo ready; while ((n--)); do sleep 0.2; done'")
    eventually grep -q ready "$CLUSTER/home/slurm-$job.out"
    user scancel --signal=USR1 "$job.0"
    eventually is_over "$job"
    is "$(grep -cx got "$CLUSTER/home/slurm-$job.out")" 1
}

@test "a probe reaches sacct, and a device that is not there fails the step alone" {
    user srun -c 2 dlbench probe --duration 0.2 --megabytes 8
    [[ $(comment_of "$(latest)") =~ unit=%47%46%4c%4f%50.*\ probe@a=[0-9.]+/s ]]
    run -1 user srun --dlbench-near=mlx5_99 true
    has "$output" "this node has no device 'mlx5_99'"
    run ! user srun --dlbench-near='a b' true
    has "$output" 'is not gpu, nic, or'
}
