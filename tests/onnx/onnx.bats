#!/usr/bin/env bats
# dlbench run --model, on the real ONNX Runtime.
# shellcheck disable=SC2016,SC2154
load ../lib/common

setup_file() {
    cd "$BATS_FILE_TMPDIR" && { "$PYTHON" "$TOP/tests/onnx/models.py" || true; }
}

setup() {
    use_scratch
    need_python onnx
    need_onnxruntime
    cp "$BATS_FILE_TMPDIR"/*.* .
}

model() {
    dlbench run --duration 0.05 --repeats 2 --json --model "$@"
}

@test "a model runs on our pinned threads and instances, in every scenario" {
    need_cores 2
    version=$("$PYTHON" -c 'import onnxruntime; print(onnxruntime.__version__)')
    holds "$(model product.onnx --shape rows=64 --batch 3 --threads 2)" ".valid and .workload.engine.version == \"$version\" and"'
        (.workload | .name == "product" and .batch == 3 and .precision == "fp32" and .inputs.shapes.x == [3, 64, 256] and .weights.parameters == 65536) and
        (.placement.observed.threads | map(.mask | tonumber) | unique | length) == 2 and all(.measurement.repeats[]; .samples % 3 == 0)'
    holds "$(model product.onnx --shape x=1x8x256 --threads 2 --instances 2 --scenario single-stream)" '.valid and .measurement.instances == 2 and .result.latency_ms.p90 > 0'
    holds "$(model product.onnx --shape rows=64 --scenario server --latency-bound 500)" '.measurement.latency_bound_ms == 500 and .result.throughput > 0'
}

@test "precision is that of the model, and weights in another file count" {
    holds "$(model quantised.onnx --shape rows=4)" '.valid and .workload.precision == "int8"'
    holds "$(model half.onnx)" '.valid and .workload.precision == "fp16"'
    before=$(model outside.onnx --shape rows=4 | jq .workload.weights.digest)
    printf '\0\0\0\0' | dd of=outside.data conv=notrunc status=none
    holds "$(model outside.onnx --shape rows=4)" ".workload.weights.digest != $before"
    rm outside.data
    refuses 'keeps its weights in another file' model outside.onnx --shape rows=4
}

@test "open sizes are named, and wrong ones refused" {
    refuses 'fix them with --shape rows=N' model product.onnx
    refuses 'fix them with --shape x=1xN' model root.onnx
    refuses "no input or size 'row'; it has: x batch rows" model product.onnx --shape row=4
    refuses 'axis 2 of input x the size 255, but it must be 256' model product.onnx --shape x=1,4,255
    refuses 'fix the batch at 1' model half.onnx --batch 2
    refuses 'only Offline has batches' model product.onnx --shape x=2x4x256 --scenario single-stream
    refuses 'measure your own script with dlbench wrap' model words.onnx
}

@test "given inputs are used, and outputs that are not numbers make the run invalid" {
    holds "$(model root.onnx --input positive.npy)" '.valid and .workload.inputs.shapes.x == [1, 7]'
    run -1 --separate-stderr model root.onnx --shape x=1x50
    holds "$output" '.invalid_reasons == ["the outputs are wrong: output y is not a number"]'
    holds "$(model lookup.onnx --shape count=9)" .valid
    refuses 'idx=999' model lookup.onnx --input beyond.npy
}

@test "a damaged model and a missing library say what to do" {
    refuses 'cut.onnx: not an ONNX model, or cut short' model cut.onnx
    refuses 'leave them out, or --model' model half.onnx --workload bert
    DLBENCH_ONNXRUNTIME=$PWD refuses "conda-forge's onnxruntime-cpp" model half.onnx
}

@test "a study can name a model" {
    printf '%s\n' '[study]' 'duration = 0.01' 'jobs = 2' '[workload mine]' 'model = product.onnx' 'options = --shape rows=4' 'batch = 1, 2' >own.ini
    dlbench study --local own.ini
    holds "$(dlbench report own.ini --json)" '(.workloads | map([.name, .terms.engine])) == [["mine", "onnxruntime"]] and (.cells | length) == 2'
}

@test "a study runs a changed model again" {
    printf '%s\n' '[study]' 'duration = 0.01' 'jobs = 1' '[workload mine]' 'model = product.onnx' 'options = --shape rows=4' >own.ini
    dlbench study --local own.ini
    touch product.onnx
    holds "$(dlbench study --local own.ini --status --json)" '.done == 1'
    "$PYTHON" -c 'import onnx; m = onnx.load("product.onnx"); w = m.graph.initializer[0]; w.raw_data = w.raw_data[4:] + w.raw_data[:4]; onnx.save(m, "product.onnx")'
    holds "$(dlbench report own.ini --json)" '.cells == [] and (.left_out | length) == 1'
    dlbench study --local own.ini
    holds "$(dlbench report own.ini --json)" '(.cells | map(.jobs)) == [1]'
    is "$(cat journal/local/*.jsonl | wc -l)" 2
}
