#include "runner/cli/commands.h"

#include "runner/cli/measuring.h"
#include "runner/cli/print.h"
#include "runner/engines/native.h"
#include "runner/measure/corun.h"
#include "runner/measure/distance.h"
#include "runner/record/record.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <stdlib.h>

enum { SHARINGS = 4 };

static const char *const sharing_names[SHARINGS] = {"smt", "l3", "numa", "nothing"};

struct question {
    struct measuring measuring;
    struct selection selection;
    struct model_options model;
    const struct kernel_set *kernels;
    double bound_percent;
    size_t threads; /* of each side, or 0 for as many as every sharing has room for */
};

/* To share nothing, the sides go to two sockets if they can, and otherwise to two NUMA nodes. */
static size_t find_seats(const struct placing *placing, size_t sharing, size_t most,
                         unsigned *const cpus[2])
{
    size_t count = distance_find(placing->topology, placing->task->cpus,
                                 sharing + 1 < SHARINGS ? (enum distance)sharing : DISTANCE_MACHINE,
                                 most, cpus);
    return count || sharing + 1 < SHARINGS
               ? count
               : distance_find(placing->topology, placing->task->cpus, DISTANCE_SOCKET, most, cpus);
}

static struct subject *create(const struct question *question, const struct bench *bench,
                              size_t index, size_t threads, struct error *error)
{
    struct layout layout = {1, threads, 1, bench->layout.cache_bytes};
    return native_create(workload_at(question->selection.rows[index]), &question->model,
                         question->kernels, &layout, error);
}

static void destroy(struct subject *subject)
{
    if (subject)
        subject->engine->destroy(subject);
}

/* Moves records to the list of all; NULL passes a failure on. */
static int collect(json_t *all, json_t *records, struct error *error)
{
    int status = !records ? -1 : json_array_extend(all, records) < 0 ? fail_memory(error) : 0;
    json_decref(records);
    return status;
}

/* A single workload is paired with itself. */
static int measure_pairs(const struct question *question, struct bench *bench, struct corun *corun,
                         json_t *all, struct error *error)
{
    size_t count = question->selection.count;
    int status = 0;
    for (size_t first = 0; first < count; first++) {
        for (size_t second = first + (count > 1); status == 0 && second < count; second++) {
            corun->subjects[0] = create(question, bench, first, corun->threads, error);
            corun->subjects[1] =
                corun->subjects[0] ? create(question, bench, second, corun->threads, error) : NULL;
            status =
                collect(all, corun->subjects[1] ? corun_measure(bench, corun, error) : NULL, error);
            destroy(corun->subjects[0]);
            destroy(corun->subjects[1]);
        }
    }
    return status;
}

static int measure_alone(const struct question *question, struct bench *bench, json_t *all,
                         struct error *error)
{
    int status = 0;
    warn_user("no two CPUs here, so each workload is only measured alone; add -c N to srun");
    for (size_t i = 0; status == 0 && i < question->selection.count; i++) {
        struct subject *subject =
            create(question, bench, i, bench->layout.threads_per_stream, error);
        status = collect(all, subject ? bench_measure(bench, subject, error) : NULL, error);
        destroy(subject);
    }
    return status;
}

static int measure(const struct question *question, struct bench *bench, struct corun *corun,
                   json_t *all, struct error *error)
{
    size_t rooms[SHARINGS], largest = 0, smallest = SIZE_MAX;
    char missing[64] = "";
    for (size_t i = 0; i < SHARINGS; i++) {
        rooms[i] =
            find_seats(bench->placing, i, bitmap_count(bench->placing->task->cpus), corun->cpus);
        largest = larger(largest, rooms[i]);
        smallest = rooms[i] ? smaller(smallest, rooms[i]) : smallest;
    }
    if (largest == 0)
        return measure_alone(question, bench, all, error);
    if ((corun->threads = question->threads ? question->threads : smallest) > largest)
        return refuse(error,
                      "%zu threads asked for each side, but there is room for %zu; ask for fewer, "
                      "or for more CPUs",
                      corun->threads, largest);
    for (size_t i = 0; i < SHARINGS; i++)
        if (rooms[i] < corun->threads)
            text_append(missing, sizeof missing, "%s%s", *missing ? ", " : "", sharing_names[i]);
    if (*missing)
        warn_user("left out sharing %s: this task's CPUs (%s) have no such pair of places", missing,
                  bitmap_brief(bench->placing->task->cpus).text);
    for (size_t i = 0; i < SHARINGS; i++) {
        corun->sharing = sharing_names[i];
        if (rooms[i] >= corun->threads &&
            find_seats(bench->placing, i, corun->threads, corun->cpus) &&
            measure_pairs(question, bench, corun, all, error) < 0)
            return -1;
    }
    return 0;
}

static int answer(const struct question *question, struct bench *bench, struct error *error)
{
    size_t most = bitmap_count(bench->placing->task->cpus);
    if (bench->meeting)
        return refuse(error, "corun shares out one task's CPUs; use srun -n 1");
    unsigned *cpus = calloc(2 * most, sizeof *cpus);
    json_t *all = json_array();
    struct corun corun = {.cpus = {cpus, cpus ? cpus + most : NULL},
                          .bound_percent = question->bound_percent};
    struct error cause;
    int status = cpus && all ? measure(question, bench, &corun, all, error) : fail_memory(error);
    free(cpus);
    if (measuring_deliver(&question->measuring, all, print_records, status < 0 ? &cause : error) <
            0 ||
        status < 0)
        return -1;
    return bench->wrong_outputs
               ? fail(error,
                      "the outputs were wrong, so the figures mean nothing; try --kernels generic")
               : 0;
}

int command_corun(int count, char **words, struct error *error)
{
    struct question question = {
        .model.batch = 1, .kernels = kernels_supported(0), .bound_percent = 10};
    const struct choice choices[] = {
        CHOICE("workload", "LIST",
               "Workloads, of which every pair is run (resnet50, beside itself)", take_workloads,
               &question.selection),
        MODEL_CHOICES(&question.model, &question.kernels),
        TIMING_CHOICES(&question.measuring.bench.trial),
        {"bound", "PERCENT", "The slowdown up to which a pair may be placed together (10)",
         take_number, &question.bound_percent, 0, 1e4},
        MEASURING_CHOICES(&question.measuring),
        {0},
    };
    const struct usage usage = {
        .summary = "Measure how workloads slow each other down when they share a core, an L3 "
                   "cache, a NUMA node or nothing. --threads is for each side.",
        .example = "srun --exclusive -c 128 dlbench corun --workload resnet50,bert,dlrm-v2",
        .choices = choices};
    struct request *request = &question.measuring.bench.request;
    struct bench bench = {0};
    int status =
        measuring_parse(&question.measuring, &question.selection, &usage, count, words, error);
    if (status >= 0 && question.selection.count > 1 &&
        (question.model.weights || question.model.settings || question.model.input))
        status = refuse(
            error,
            "--weights, --input and --set fit one workload; name just that one with --workload");
    question.threads = request_threads(request);
    request->threads = 0;
    if (status >= 0)
        status = bench_open(&bench, &question.measuring.bench, error) < 0
                     ? -1
                     : answer(&question, &bench, error);
    bench_close(&bench, status < 0);
    json_decref(question.model.settings);
    return status;
}
