#include "runner/cli/commands.h"

#include "runner/cli/print.h"
#include "runner/engines/native.h"
#include "runner/measure/bench.h"
#include "runner/record/journal.h"
#include "spank/placement/handover.h"
#include "spank/util/selection.h"
#include "spank/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct run {
    struct selection selection;
    struct model_options model;
    const struct kernel_set *kernels;
    struct bench_options bench;
    const char *output;
    bool json, profile;
};

static int take_scenario(const struct choice *choice, const char *value, struct error *error)
{
    return scenario_parse(value, choice->target, error);
}

static int take_defaults(struct run *run, struct error *error)
{
    const char *workloads = job_handed_over(HANDOVER_WORKLOAD),
               *repeats = job_handed_over(HANDOVER_REPEATS);
    *run = (struct run){
        .model.batch = 1,
        .kernels = kernels_supported(0),
        .bench = {.trial = {.duration = 2, .repeats = 5, .instances = 1},
                  .tag = job_handed_over(HANDOVER_TAG),
                  .patience = 60},
    };
    if (selection_parse(workloads ? workloads : "resnet50", &run->selection, error) < 0)
        return fail_within(error, HANDOVER_WORKLOAD);
    if (repeats && selection_parse_repeats(repeats, &run->bench.trial.repeats, error) < 0)
        return fail_within(error, HANDOVER_REPEATS);
    return 0;
}

static int check(const struct run *run, struct error *error)
{
    if (run->bench.tag && selection_check_tag(run->bench.tag, error) < 0)
        return fail_within(error, "--tag");
    if (run->bench.trial.scenario != SCENARIO_OFFLINE && run->model.batch > 1)
        return refuse(error, "only Offline has batches; leave out --batch or --scenario");
    if (run->selection.count > 1 && (run->model.weights || run->model.settings))
        return refuse(error,
                      "--weights and --set fit one workload; name just that one with --workload");
    if (!run->output)
        return 0;
    int descriptor = open(run->output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0 || close(descriptor) < 0)
        return refuse(error, "--output: cannot write %s: %s", run->output, strerror(errno));
    return 0;
}

static int parse(struct run *run, int count, char **words, struct error *error)
{
    struct trial_options *trial = &run->bench.trial;
    const struct choice choices[] = {
        CHOICE("workload", "LIST", "Workloads, suites or all (resnet50)", take_workloads,
               &run->selection),
        MODEL_CHOICES(&run->model, &run->kernels),
        CHOICE("scenario", "NAME", "offline, single-stream or server (offline)", take_scenario,
               &trial->scenario),
        {"latency-bound", "MS", "That Server keeps p99 under (MLPerf's)", take_number,
         &trial->bound_ms, 0.001, 1e7},
        {"duration", "SECONDS", "Of each repeat (2)", take_number, &trial->duration, 0.001, 86400},
        {"repeats", "N", "Timed repeats (5)", take_count, &trial->repeats, 1,
         SELECTION_MOST_REPEATS},
        {"instances", "N", "Independent streams that share out the threads (1)", take_count,
         &trial->instances, 1, BITMAP_LIMIT},
        PLACEMENT_CHOICES(&run->bench.request),
        {"meet-timeout", "SECONDS", "How long to wait for the step's other tasks (60)", take_number,
         &run->bench.patience, 0.1, 86400},
        CHOICE("tag", "TEXT", "A label for the records", take_text, &run->bench.tag),
        CHOICE("output", "FILE", "Also append the records to this file", take_text, &run->output),
        CHOICE("profile", NULL, "Also give each operator's time, share and GFLOP/s", take_switch,
               &run->profile),
        JSON_CHOICE(&run->json),
        {0},
    };
    const struct usage usage = {
        .summary = "Measure workloads, and record each result with its allocation and placement.",
        .example = "srun -c 8 --dlbench-placement=compact dlbench run --workload resnet50,bert",
        .choices = choices,
    };
    if (take_defaults(run, error) < 0 || options_parse(&usage, count, words, error) < 0)
        return -1;
    return check(run, error);
}

static int report(const struct run *run, const json_t *records, struct error *error)
{
    int status = 0;
    print_warnings(records);
    if (run->json)
        status = print_json_lines(records, error);
    else
        print_records(records);
    (void)fflush(stdout);
    for (size_t i = 0; run->output && status == 0 && i < json_array_size(records); i++)
        status = journal_append_file(run->output, json_array_get(records, i), error);
    return status;
}

static int measure(const struct run *run, struct bench *bench, const struct workload *workload,
                   struct error *error)
{
    struct subject *subject =
        native_create(workload, &run->model, run->kernels, &bench->layout, error);
    if (!subject)
        return -1;
    subject->profiled = run->profile;
    json_t *records = bench_measure(bench, subject, workload->name, error);
    subject->engine->destroy(subject);
    int status = records ? report(run, records, error) : -1;
    json_decref(records);
    return status;
}

/* A task on its own goes on after a failure; one of several would fall out of step. */
static int measure_all(const struct run *run, struct bench *bench, struct error *error)
{
    size_t failures = 0;
    for (size_t i = 0; i < run->selection.count; i++) {
        if (measure(run, bench, workload_at(run->selection.rows[i]), error) == 0)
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
    struct run run;
    struct bench bench;
    if (parse(&run, count, words, error) < 0)
        return -1;
    int status = bench_open(&bench, &run.bench, error);
    if (status == 0)
        status = measure_all(&run, &bench, error);
    bench_close(&bench, status < 0);
    json_decref(run.model.settings);
    if (status == 0 && bench.wrong_outputs)
        return fail(error,
                    "the outputs were wrong, so the figures mean nothing; try --kernels generic");
    return status;
}
