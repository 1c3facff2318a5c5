#include "runner/cli/commands.h"

#include "runner/cli/measuring.h"
#include "runner/cli/print.h"
#include "runner/engines/native.h"
#include "runner/engines/onnx/onnx.h"

struct run {
    struct measuring measuring;
    struct selection selection;
    struct model_options model;
    const struct kernel_set *kernels;
    struct onnx_options onnx;
    bool chose_workloads, profile;
};

static int take_scenario(const struct choice *choice, const char *value, struct error *error)
{
    return scenario_parse(value, choice->target, error);
}

static int take_selection(const struct choice *choice, const char *value, struct error *error)
{
    struct run *run = choice->target;
    run->chose_workloads = true;
    return selection_parse(value, &run->selection, error);
}

static int take_shape(const struct choice *choice, const char *value, struct error *error)
{
    return onnx_parse_shapes(value, choice->target, error);
}

static int check(const struct run *run, struct error *error)
{
    const struct model_options *model = &run->model;
    if (run->measuring.bench.trial.scenario != SCENARIO_OFFLINE && model->batch > 1)
        return refuse(error, "only Offline has batches; leave out --batch or --scenario");
    if (!run->onnx.path && (run->onnx.shapes || run->onnx.name))
        return refuse(error, "--shape and --name describe a model; add --model FILE.onnx");
    if (run->onnx.path && (run->chose_workloads || run->kernels || run->profile || model->weights ||
                           model->settings || model->vocabulary || model->small))
        return refuse(error, "--workload, --size, --set, --weights, --vocab, --kernels and "
                             "--profile are for built-in workloads; leave them out, or --model");
    if (!run->onnx.path && run->selection.count > 1 && (model->weights || model->settings))
        return refuse(error,
                      "--weights and --set fit one workload; name just that one with --workload");
    return 0;
}

static int parse(struct run *run, int count, char **words, struct error *error)
{
    struct trial_options *trial = &run->measuring.bench.trial;
    const struct choice choices[] = {
        CHOICE("workload", "LIST", "Workloads, suites or all (resnet50)", take_selection, run),
        MODEL_CHOICES(&run->model, &run->kernels),
        CHOICE("model", "FILE.onnx", "Run this model on ONNX Runtime instead", take_text,
               &run->onnx.path),
        CHOICE("shape", "NAME=SIZES",
               "Fix a model's open sizes, as in sequence_length=128 or image=1x3x224x224",
               take_shape, &run->onnx.shapes),
        CHOICE("name", "TEXT", "What the records call the model (its file's name)", take_label,
               &run->onnx.name),
        CHOICE("scenario", "NAME", "offline, single-stream or server (offline)", take_scenario,
               &trial->scenario),
        {"latency-bound", "MS", "That Server keeps p99 under (MLPerf's)", take_number,
         &trial->bound_ms, 0.001, 1e7},
        TIMING_CHOICES(trial),
        {"instances", "N", "Independent streams that share out the threads (1)", take_count,
         &trial->instances, 1, BITMAP_LIMIT},
        CHOICE("profile", NULL, "Also give each operator's time, share and GFLOP/s", take_switch,
               &run->profile),
        MEASURING_CHOICES(&run->measuring),
        {0},
    };
    const struct usage usage = {
        .summary = "Measure workloads, and record each result with its allocation and placement.",
        .example = "srun -c 8 --dlbench-placement=compact dlbench run --workload resnet50,bert",
        .choices = choices,
    };
    if (measuring_parse(&run->measuring, &run->selection, &usage, count, words, error) < 0)
        return -1;
    run->onnx.batch = run->model.batch;
    run->onnx.input = run->model.input;
    return check(run, error);
}

/* Takes over the subject; NULL passes a failure on. */
static int measure(const struct run *run, struct bench *bench, struct subject *subject,
                   struct error *error)
{
    if (!subject)
        return -1;
    subject->profiled = run->profile;
    json_t *records = bench_measure(bench, subject, error);
    subject->engine->destroy(subject);
    return measuring_deliver(&run->measuring, records, print_records, error);
}

/* A task on its own goes on after a failure; one of several would fall out of step. */
static int measure_all(const struct run *run, struct bench *bench, struct error *error)
{
    const struct kernel_set *kernels = run->kernels ? run->kernels : kernels_supported(0);
    size_t failures = 0;
    if (run->onnx.path)
        return measure(run, bench, onnx_create(&run->onnx, &bench->layout, error), error);
    for (size_t i = 0; i < run->selection.count; i++) {
        const struct workload *workload = workload_at(run->selection.rows[i]);
        if (measure(run, bench,
                    native_create(workload, &run->model, kernels, &bench->layout, error),
                    error) == 0)
            continue;
        if (run->selection.count == 1 || bench->meeting)
            return -1;
        command_complain(error);
        failures++;
    }
    if (failures == 0)
        return 0;
    return error_status(error_set(error, error->kind == ERROR_INPUT ? ERROR_INPUT : ERROR_FAILED,
                                  "%zu of %zu workloads were not measured", failures,
                                  run->selection.count));
}

int command_run_workloads(int count, char **words, struct error *error)
{
    struct run run = {.model.batch = 1};
    struct bench bench = {0};
    int status =
        parse(&run, count, words, error) < 0 || bench_open(&bench, &run.measuring.bench, error) < 0
            ? -1
            : measure_all(&run, &bench, error);
    bench_close(&bench, status < 0);
    json_decref(run.model.settings);
    json_decref(run.onnx.shapes);
    if (status == 0 && bench.wrong_outputs)
        return fail(error, "the outputs were wrong, so the figures mean nothing; try %s",
                    run.onnx.path ? "real inputs, with --input" : "--kernels generic");
    return status;
}
