#include "runner/measure/total.h"

#include "runner/measure/placing.h"
#include "runner/measure/summary.h"
#include "runner/record/record.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <math.h>

static const double least_overlap = 0.9;

/* The time that all tasks were being timed, as a share of the longest window. */
static double overlap(const json_t *tasks)
{
    double start = -INFINITY, end = INFINITY, longest = 0;
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        const json_t *window = json_at(json_array_get(tasks, i), "measurement.window");
        start = fmax(start, json_figure_at(window, "start"));
        end = fmin(end, json_figure_at(window, "end"));
        longest = fmax(longest, json_figure_at(window, "end") - json_figure_at(window, "start"));
    }
    return fmax(0, end - start) / longest;
}

static int check_summable(const json_t *tasks, struct error *why)
{
    static const char *const same[] = {"workload.name", "workload.weights.digest", "workload.batch",
                                       "measurement.scenario", "measurement.duration"};
    const json_t *first = json_array_get(tasks, 0);
    size_t repeats = json_array_size(json_at(first, "measurement.repeats"));
    for (size_t rank = 1; rank < json_array_size(tasks); rank++) {
        const json_t *task = json_array_get(tasks, rank);
        if (json_is_null(task))
            return fail(why,
                        "task %zu did not report; every task must run dlbench, and all nodes "
                        "must share the journal folder",
                        rank);
        bool alike = json_array_size(json_at(task, "measurement.repeats")) == repeats;
        for (size_t i = 0; i < COUNT_OF(same); i++)
            alike &= json_equal(json_at(first, same[i]), json_at(task, same[i]));
        if (!alike)
            return fail(why, "task %zu measured something else than task 0", rank);
    }
    if (!(overlap(tasks) >= least_overlap))
        return fail(why, "the tasks' timed windows overlap by only %.0f%%; raise --duration",
                    floor(100 * overlap(tasks)));
    return 0;
}

static json_t *sum_repeats(const json_t *tasks, size_t count)
{
    json_t *repeats = json_array();
    for (size_t index = 0; index < count; index++) {
        double samples = 0, seconds = 0, throughput = 0;
        for (size_t rank = 0; rank < json_array_size(tasks); rank++) {
            const json_t *repeat =
                json_array_get(json_at(json_array_get(tasks, rank), "measurement.repeats"), index);
            samples += json_figure_at(repeat, "samples");
            seconds = fmax(seconds, json_figure_at(repeat, "seconds"));
            throughput += json_figure_at(repeat, "throughput");
        }
        repeats = json_grow(repeats,
                            json_pack("{so so so}", "samples",
                                      json_count((long long)fmax(-1, samples)), "seconds",
                                      json_figure(seconds), "throughput", json_figure(throughput)));
    }
    return repeats;
}

static double sum_of(const json_t *tasks, const char *path)
{
    double sum = 0;
    for (size_t rank = 0; rank < json_array_size(tasks); rank++)
        sum += json_figure_at(json_array_get(tasks, rank), path);
    return sum;
}

/* The total is the plain sum of the tasks' figures; its spread comes from the summed repeats. */
static int add_up(json_t *step, const json_t *tasks, struct error *error)
{
    struct error why;
    bool summable = check_summable(tasks, &why) == 0;
    size_t repeats = summable ? json_array_size(json_at(step, "measurement.repeats")) : 0;
    if (json_put(step, "measurement.repeats", sum_repeats(tasks, repeats), error) < 0 ||
        json_put(step, "measurement.overlap", json_figure(overlap(tasks)), error) < 0 ||
        summary_record(step, error) < 0)
        return -1;
    if (json_at(step, "result.tokens") &&
        json_put(step, "result.tokens.per_second",
                 json_figure(summable ? sum_of(tasks, "result.tokens.per_second") : NAN),
                 error) < 0)
        return -1;
    if (!summable)
        return record_invalidate(step, error, "no total: %s", why.text);
    return json_put(step, "result.throughput", json_figure(sum_of(tasks, "result.throughput")),
                    error);
}

static hwloc_bitmap_t set_at(const json_t *record, const char *path)
{
    struct error ignored;
    return json_text_at(record, path) ? bitmap_parse(json_text_at(record, path), &ignored) : NULL;
}

static int unite(json_t *step, const json_t *tasks, const char *path, struct error *error)
{
    hwloc_bitmap_t all = hwloc_bitmap_alloc();
    bool sound = all != NULL;
    for (size_t rank = 0; sound && rank < json_array_size(tasks); rank++) {
        hwloc_bitmap_t own = set_at(json_array_get(tasks, rank), path);
        sound = !own || hwloc_bitmap_or(all, all, own) == 0;
        hwloc_bitmap_free(own);
    }
    int status = sound ? 0 : fail_memory(error);
    if (sound && !hwloc_bitmap_iszero(all))
        status = json_put(step, path, json_bitmap(all), error);
    hwloc_bitmap_free(all);
    return status;
}

/* Slurm numbers a node's tasks in any order, so `taken` maps each node to its CPUs so far. */
static int check_own_cpus(json_t *step, json_t *taken, const json_t *task, struct error *error)
{
    const char *node = json_text_at(task, "allocation.node");
    hwloc_bitmap_t own = set_at(task, "placement.observed.cpus");
    json_t *entry = json_pack("{sO?}", "cpus", node ? json_object_get(taken, node) : NULL);
    hwloc_bitmap_t others = set_at(entry, "cpus");
    int status = 0;
    if (own && others && hwloc_bitmap_intersects(own, others))
        status = json_put(step, "placement.oversubscribed", json_true(), error) |
                 record_invalidate(step, error, "tasks shared CPUs on %s; give each its own", node);
    if (own && node &&
        ((others && hwloc_bitmap_or(own, own, others) < 0) ||
         json_object_set_new(taken, node, json_bitmap(own)) < 0))
        status = fail_memory(error);
    hwloc_bitmap_free(own);
    hwloc_bitmap_free(others);
    json_decref(entry);
    return status;
}

static int add_task(json_t *step, const json_t *task, size_t rank, struct error *error)
{
    static const char *const worst[] = {"result.latency_ms.mean", "result.latency_ms.p50",
                                        "result.latency_ms.p90", "result.latency_ms.p99",
                                        "result.latency_ms.p90_bound"};
    const char *reason = json_string_value(json_array_get(json_at(task, "invalid_reasons"), 0));
    if (reason && record_invalidate(step, error, "task %zu: %s", rank, reason) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(worst); i++)
        if (json_figure_at(task, worst[i]) > json_figure_at(step, worst[i]) &&
            json_put(step, worst[i], json_incref(json_at(task, worst[i])), error) < 0)
            return -1;
    if (json_is_true(json_at(task, "placement.oversubscribed")) &&
        json_put(step, "placement.oversubscribed", json_true(), error) < 0)
        return -1;
    if (json_text_at(task, "placement.departed_from") &&
        json_put(step, "placement.departed_from",
                 json_incref(json_at(task, "placement.departed_from")), error))
        return -1;
    return json_push(json_at(step, "tasks"),
                     json_pack("{sI sO? sO? sO? sO? sO?}", "task", (json_int_t)rank, "id",
                               json_at(task, "id"), "node", json_at(task, "allocation.node"),
                               "cpus", json_at(task, "placement.observed.cpus"), "throughput",
                               json_at(task, "result.throughput"), "valid", json_at(task, "valid")),
                     error);
}

/* Turns a copy of task 0's record into the step's: what was that task's alone is left out. */
static int widen(json_t *step, const json_t *tasks, struct error *error)
{
    static const char *const own[] = {"allocation.task", "allocation.node",
                                      "placement.observed.threads", "placement.observed.pages",
                                      "measurement.disturbances"};
    static const char *const summed[] = {
        "placement.observed.cores", "placement.observed.hardware_threads",
        "placement.observed.busy_threads", "result.latency_ms.queries",
        "measurement.peak_memory_bytes"};
    static const char *const united[] = {"placement.planned.cpus", "placement.planned.numa_nodes",
                                         "placement.observed.cpus",
                                         "placement.observed.numa_nodes"};
    int status = 0;
    for (size_t i = 0; i < COUNT_OF(own); i++)
        status |= json_put(step, own[i], json_null(), error);
    for (size_t i = 0; i < COUNT_OF(summed); i++)
        status |= json_put(step, summed[i],
                           json_count((long long)fmax(-1, sum_of(tasks, summed[i]))), error);
    for (size_t i = 0; i < COUNT_OF(united); i++)
        status |= unite(step, tasks, united[i], error);
    return status;
}

static int fill(json_t *step, const json_t *tasks, const char *id, struct error *error)
{
    json_t *fresh = json_pack("{ss ss s[] s[] s[]}", "id", id, "scope", SCOPE_STEP,
                              "invalid_reasons", "warnings", "tasks");
    json_t *taken = json_object();
    int status = step && taken && json_object_update(step, fresh) == 0 ? 0 : fail_memory(error);
    for (size_t rank = 0; status == 0 && rank < json_array_size(tasks); rank++)
        status = add_task(step, json_array_get(tasks, rank), rank, error) |
                 check_own_cpus(step, taken, json_array_get(tasks, rank), error);
    json_decref(fresh);
    json_decref(taken);
    if (status < 0 || widen(step, tasks, error) < 0 || add_up(step, tasks, error) < 0)
        return -1;
    json_object_del(step, "step_record");
    return record_stamp(step, error);
}

json_t *total_create(const json_t *tasks, const char *id, struct error *error)
{
    json_t *step = json_deep_copy(json_array_get(tasks, 0));
    if (fill(step, tasks, id, error) == 0)
        return step;
    json_decref(step);
    return NULL;
}
