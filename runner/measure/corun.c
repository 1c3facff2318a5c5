#include "runner/measure/corun.h"

#include "runner/measure/crew.h"
#include "runner/measure/memory.h"
#include "runner/measure/progress.h"
#include "runner/measure/summary.h"
#include "runner/measure/watch.h"
#include "runner/record/record.h"
#include "spank/util/clock.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { BOTH = 2, TURNS = 3 };

struct duel {
    const struct corun *corun;
    const struct trial_options *options;
    struct crew *crew;
    struct watch *watch;
    size_t turn, repeat; /* the side that runs alone, or BOTH */
    atomic_size_t arrived, finished;
    double *rates;                  /* [side][alone or together][repeat] */
    double timed[2][2], busy[2][2]; /* each side's latest timed window, and when it was running */
    double overlap;
    struct error wrong;
};

static double *rates_of(const struct duel *duel, size_t side, bool together)
{
    return duel->rates + (2 * side + together) * duel->options->repeats;
}

static int open_side(void *context, size_t side, struct error *error)
{
    const struct corun *corun = ((struct duel *)context)->corun;
    struct subject *subject = corun->subjects[side];
    struct seats seats = {corun->cpus[side], corun->threads};
    return subject->engine->load(subject, 0, seats, error) < 0
               ? -1
               : subject->engine->open(subject, 0, 0, seats, error);
}

static int verify_side(void *context, size_t side, struct error *error)
{
    struct subject *subject = ((struct duel *)context)->corun->subjects[side];
    return subject->engine->verify(subject, 0, error);
}

static int check_side(void *context, size_t side, struct error *error)
{
    struct subject *subject = ((struct duel *)context)->corun->subjects[side];
    return subject->engine->check(subject, 0, true, error);
}

static int close_side(void *context, size_t side, struct error *error)
{
    struct subject *subject = ((struct duel *)context)->corun->subjects[side];
    (void)error;
    subject->engine->close(subject, 0);
    return 0;
}

/* Whoever finishes first goes on, untimed, until the other's last timed query is over. */
static int run_side(void *context, size_t side, struct error *error)
{
    struct duel *duel = context;
    struct subject *subject = duel->corun->subjects[side];
    size_t runners = duel->turn == BOTH ? 2 : 1, samples = 0;
    (void)error;
    if (duel->turn != BOTH && duel->turn != side)
        return 0;
    duel->busy[side][0] = clock_steady();
    for (duel->arrived++; duel->arrived < runners;)
        sched_yield();
    double start = clock_steady(), end;
    do {
        subject->engine->query(subject, 0);
        samples += subject->batch;
    } while ((end = clock_steady()) < start + duel->options->duration);
    for (duel->finished++; duel->finished < runners;)
        subject->engine->query(subject, 0);
    rates_of(duel, side, runners == 2)[duel->repeat] = (double)samples / (end - start);
    duel->timed[side][0] = start;
    duel->timed[side][1] = end;
    duel->busy[side][1] = clock_steady();
    return 0;
}

static int order(struct duel *duel, crew_order *what, struct error *error)
{
    int status = 0;
    crew_start(duel->crew, what, duel);
    while (!crew_wait(duel->crew, 0.25))
        if (duel->watch && status == 0)
            status = watch_sample(duel->watch, error);
    return status < 0 ? -1 : crew_status(duel->crew, error);
}

static int time_repeats(struct duel *duel, struct error *error)
{
    /* A pool's threads spin for a moment after their last query. */
    const double settling = 0.02;
    struct subject *const *subjects = duel->corun->subjects;
    for (duel->repeat = 0; duel->repeat < duel->options->repeats; duel->repeat++) {
        progress_show("%s and %s sharing %s: repeat %zu of %zu", subjects[0]->name,
                      subjects[1]->name, duel->corun->sharing, duel->repeat + 1,
                      duel->options->repeats);
        for (size_t i = 0; i < TURNS; i++) {
            duel->turn = (duel->repeat + i) % TURNS;
            duel->arrived = duel->finished = 0;
            clock_sleep(settling);
            if (order(duel, run_side, error) < 0)
                return -1;
            for (size_t side = 0; duel->turn == BOTH && side < 2; side++) {
                const double *timed = duel->timed[side], *other = duel->busy[!side];
                duel->overlap =
                    fmin(duel->overlap, (fmin(timed[1], other[1]) - fmax(timed[0], other[0])) /
                                            (timed[1] - timed[0]));
            }
        }
    }
    return 0;
}

struct slowdown {
    double percent, low, high;
};

/* Student's interval for the logarithm of each repeat's ratio, which cancels slow drift. */
static struct slowdown slowdown_of(const struct duel *duel, size_t side)
{
    double count = (double)duel->options->repeats, mean = 0, squares = 0;
    const double *alone = rates_of(duel, side, false), *together = rates_of(duel, side, true);
    for (size_t i = 0; i < duel->options->repeats; i++)
        mean += log(alone[i] / together[i]) / count;
    for (size_t i = 0; i < duel->options->repeats; i++)
        squares += pow(log(alone[i] / together[i]) - mean, 2);
    double margin = count > 1
                        ? gsl_cdf_tdist_Pinv(0.975, count - 1) * sqrt(squares / (count - 1) / count)
                        : NAN;
    return (struct slowdown){100 * expm1(mean), 100 * expm1(mean - margin),
                             100 * expm1(mean + margin)};
}

static json_t *list_rates(const double *rates, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = json_grow(list, json_figure(rates[i]));
    return list;
}

static json_t *describe_side(const struct duel *duel, size_t side)
{
    const struct corun *corun = duel->corun;
    struct slowdown slowdown = slowdown_of(duel, side);
    size_t repeats = duel->options->repeats;
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    for (size_t i = 0; i < corun->threads; i++)
        cpus = bitmap_with(cpus, corun->cpus[side][i]);
    return json_pack(
        "{ss ss so so so so s{so so} so so so}", "workload", corun->subjects[side]->name, "partner",
        corun->subjects[!side]->name, "cpus", json_take_bitmap(cpus), "alone",
        json_figure(summary_of_rates(rates_of(duel, side, false), repeats).throughput), "together",
        json_figure(summary_of_rates(rates_of(duel, side, true), repeats).throughput),
        "slowdown_percent", json_figure(slowdown.percent), "slowdown_interval95", "low",
        json_figure(slowdown.low), "high", json_figure(slowdown.high), "alone_repeats",
        list_rates(rates_of(duel, side, false), repeats), "together_repeats",
        list_rates(rates_of(duel, side, true), repeats), "description",
        corun->subjects[side]->engine->describe(corun->subjects[side]));
}

static int describe(const struct duel *duel, double start, json_t *record, struct error *error)
{
    const struct corun *corun = duel->corun;
    struct slowdown first = slowdown_of(duel, 0), second = slowdown_of(duel, 1);
    double bound = corun->bound_percent;
    const char *advice = first.high <= bound && second.high <= bound ? "together"
                         : first.low > bound || second.low > bound   ? "apart"
                                                                     : TOO_CLOSE;
    json_t *repeats = json_array(),
           *sides = json_pack("[o o]", describe_side(duel, 0), describe_side(duel, 1));
    const json_t *own = json_at(json_array_get(sides, 0), "description");
    for (size_t i = 0; i < duel->options->repeats; i++)
        repeats = json_grow(
            repeats,
            json_pack("{so}", "throughput",
                      json_figure(rates_of(duel, 0, true)[i] / rates_of(duel, 0, false)[i] +
                                  rates_of(duel, 1, true)[i] / rates_of(duel, 1, false)[i])));
    int status =
        json_put(record, "workload",
                 json_pack("{so ss ss sO? sO? sO?}", "name",
                           json_format("%s+%s", corun->subjects[0]->name, corun->subjects[1]->name),
                           "suite", "corun", "sharing", corun->sharing, "size",
                           json_at(own, "size"), "batch", json_at(own, "batch"), "engine",
                           json_at(own, "engine")),
                 error) |
        json_put(record, "measurement",
                 json_pack("{ss sf so s{sf sf}}", "scenario", "corun", "duration",
                           duel->options->duration, "repeats", repeats, "window", "start", start,
                           "end", clock_wall()),
                 error) |
        json_put(record, "result", json_pack("{sn ss}", "throughput", "unit", UNIT_CORUN), error);
    status = status < 0 ? -1 : summary_record(record, error);
    return status | json_put(record, "corun",
                             json_pack("{ss sI sO? so sf ss so}", "sharing", corun->sharing,
                                       "threads", (json_int_t)corun->threads, "combined",
                                       json_at(record, "result.throughput"), "overlap",
                                       json_figure(duel->overlap), "bound_percent", bound, "advice",
                                       duel->options->repeats > 1 ? advice : NOT_ENOUGH_DATA,
                                       "sides", sides),
                             error);
}

/* The watch is shown the two sides as one task. */
static int measure(struct duel *duel, struct placing *placing, struct task_plan *task,
                   pid_t *threads, json_t *record, struct error *error)
{
    const struct corun *corun = duel->corun;
    struct error fault;
    for (size_t i = 0; i < task->threads; i++) {
        const struct subject *subject = corun->subjects[i / corun->threads];
        threads[i] = subject->engine->thread_id(subject, 0, i % corun->threads);
        if (hwloc_bitmap_set(task->cpus, task->thread_cpus[i] =
                                             corun->cpus[i / corun->threads][i % corun->threads]) <
            0)
            return fail_memory(error);
    }
    placing->task = task;
    if (order(duel, verify_side, &fault) < 0)
        duel->wrong = fault;
    double start = clock_wall();
    if (!(duel->watch = watch_create(placing, threads, task->threads, error)) ||
        time_repeats(duel, error) < 0 || describe(duel, start, record, error) < 0 ||
        watch_record(duel->watch, record, error) < 0)
        return -1;
    if (order(duel, check_side, &fault) < 0)
        duel->wrong = fault;
    return duel->wrong.kind == ERROR_NONE
               ? 0
               : record_invalidate(record, error, "the outputs are wrong: %s", duel->wrong.text);
}

json_t *corun_measure(struct bench *bench, const struct corun *corun, struct error *error)
{
    const struct trial_options *options = &bench->options.trial;
    struct placing placing = *bench->placing;
    struct task_plan task = {hwloc_bitmap_alloc(), placing.task->nodes, 2 * corun->threads,
                             calloc(2 * corun->threads, sizeof(unsigned))};
    struct duel duel = {.corun = corun,
                        .options = options,
                        .rates = calloc(4 * options->repeats, sizeof(double)),
                        .overlap = 1};
    pid_t *threads = calloc(task.threads, sizeof *threads);
    json_t *record = NULL;
    struct error ignored;
    fail_memory(error);
    bool measured =
        task.cpus && task.thread_cpus && duel.rates && threads &&
        memory_check(&bench->job, "the pair",
                     corun->subjects[0]->needed_bytes + corun->subjects[1]->needed_bytes,
                     error) == 0 &&
        (record = bench_record(bench, error)) &&
        bench_start(bench, clock_steady(), record, error) == 0 &&
        (duel.crew = crew_create(2, error)) && order(&duel, open_side, error) == 0 &&
        measure(&duel, &placing, &task, threads, record, error) == 0;
    watch_destroy(duel.watch);
    duel.watch = NULL;
    if (duel.crew)
        (void)order(&duel, close_side, &ignored);
    progress_clear();
    crew_destroy(duel.crew);
    bench->wrong_outputs |= duel.wrong.kind != ERROR_NONE;
    json_t *shown = measured ? bench_finish(bench, record, error) : NULL;
    json_decref(record);
    hwloc_bitmap_free(task.cpus);
    free(task.thread_cpus);
    free(duel.rates);
    free(threads);
    return shown;
}
