#include "runner/measure/trial.h"

#include "runner/measure/counters.h"
#include "runner/measure/crew.h"
#include "runner/measure/latencies.h"
#include "runner/measure/layout.h"
#include "runner/measure/progress.h"
#include "runner/measure/server.h"
#include "runner/measure/summary.h"
#include "runner/measure/watch.h"
#include "runner/record/record.h"
#include "spank/util/clock.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double watch_seconds = 0.25;
static const char *const scenario_names[] = {"offline", "single-stream", "server"};

struct instance {
    _Alignas(128) size_t replica;
    size_t queries; /* of the repeat at hand, and when it began and ended */
    double start, end;
};

struct trial {
    struct subject *subject;
    const struct placing *placing;
    struct trial_options options;
    struct layout layout;
    struct crew *crew;
    struct watch *watch; /* while timing */
    struct instance *instances;
    struct latencies *latencies;
    double deadline; /* of the order at hand */
    bool last_repeat;
    struct server *server; /* in that scenario */
    double warm_up_seconds;
    struct error wrong; /* the first check that failed */
};

int scenario_parse(const char *text, enum scenario *scenario, struct error *error)
{
    bool as_mlperf =
        strcasecmp(text, "SingleStream") == 0 || strcasecmp(text, "single_stream") == 0;
    int index = as_mlperf ? SCENARIO_SINGLE_STREAM
                          : text_to_choice(text, scenario_names, COUNT_OF(scenario_names), error);
    if (index >= 0)
        *scenario = (enum scenario)index;
    return index < 0 ? -1 : 0;
}

static struct seats seats_of(const struct trial *trial, size_t first, size_t instances)
{
    size_t threads = trial->layout.threads_per_stream;
    return (struct seats){trial->placing->task->thread_cpus + first * threads, instances * threads};
}

/* A replica's first instance loads it, on the CPUs of all that will share it. */
static int load(void *context, size_t index, struct error *error)
{
    const struct trial *trial = context;
    size_t replica = trial->instances[index].replica, end = index;
    if (index > 0 && trial->instances[index - 1].replica == replica)
        return 0;
    while (end < trial->layout.streams && trial->instances[end].replica == replica)
        end++;
    return trial->subject->engine->load(trial->subject, replica,
                                        seats_of(trial, index, end - index), error);
}

static int open_stream(void *context, size_t index, struct error *error)
{
    const struct trial *trial = context;
    return trial->subject->engine->open(trial->subject, index, trial->instances[index].replica,
                                        seats_of(trial, index, 1), error);
}

static int close_stream(void *context, size_t index, struct error *error)
{
    const struct trial *trial = context;
    (void)error;
    trial->subject->engine->close(trial->subject, index);
    return 0;
}

static int warm_up(void *context, size_t index, struct error *error)
{
    const struct trial *trial = context;
    int status = trial->subject->engine->verify(trial->subject, index, error);
    while (clock_steady() < trial->deadline)
        trial->subject->engine->query(trial->subject, index);
    return status;
}

/* Answers a query that was issued at `issued`, which may be before the instance was free. */
static double answer(const struct trial *trial, size_t index, double issued)
{
    struct instance *instance = &trial->instances[index];
    double first_token = trial->subject->engine->query(trial->subject, index);
    instance->end = clock_steady();
    latencies_add(trial->latencies, index, instance->end - issued, first_token - issued);
    instance->queries++;

    return instance->end - issued;
}

/* Offline and SingleStream issue a query as soon as the last one is answered. */
static int time_queries(void *context, size_t index, struct error *error)
{
    const struct trial *trial = context;
    struct instance *instance = &trial->instances[index];
    (void)error;
    instance->queries = 0;
    instance->end = instance->start = clock_steady();
    double deadline =
        isnan(trial->deadline) ? instance->start + trial->options.duration : trial->deadline;
    do
        answer(trial, index, instance->end);
    while (instance->end < deadline);
    return 0;
}

static int serve_arrivals(void *context, size_t index, struct error *error)
{
    const struct trial *trial = context;
    (void)error;
    for (double arrival; server_await(trial->server, &arrival);)
        server_report(trial->server, answer(trial, index, arrival));
    return 0;
}

static int check(void *context, size_t index, struct error *error)
{
    const struct trial *trial = context;
    return trial->subject->engine->check(trial->subject, index, trial->last_repeat, error);
}

static int order(struct trial *trial, crew_order *what, const char *stage, struct error *error)
{
    int status = 0;
    double start = clock_steady();
    crew_start(trial->crew, what, trial);
    do {
        progress_show("%s: %s, %.0f s", trial->subject->name, stage, clock_steady() - start);
        if (trial->watch && status == 0)
            status = watch_sample(trial->watch, error);
    } while (!crew_wait(trial->crew, watch_seconds));
    return status < 0 ? -1 : crew_status(trial->crew, error);
}

/* Wrong outputs do not stop the measurement; they make its record invalid. */
static void order_check(struct trial *trial, crew_order *what, const char *stage)
{
    struct error error;
    if (order(trial, what, stage, &error) < 0 && trial_outputs_right(trial))
        trial->wrong = error;
}

static int prepare(struct trial *trial, struct error *error)
{
    size_t count = trial->options.instances;
    if (layout_make(trial->placing, count, &trial->layout, error) < 0)
        return -1;
    double bound =
        trial->options.bound_ms > 0 ? trial->options.bound_ms / 1e3 : trial->subject->latency_bound;
    if (trial->options.scenario == SCENARIO_SERVER && bound == 0)
        return refuse(error, "%s has no usual bound for Server; give --latency-bound MS",
                      trial->subject->name);
    if (trial->options.scenario == SCENARIO_SERVER &&
        !(trial->server = server_create(bound, trial->options.duration, error)))
        return -1;
    if (!(trial->latencies = latencies_create(count, trial->subject->tokens, error)))
        return -1;
    trial->instances = aligned_alloc(_Alignof(struct instance), count * sizeof *trial->instances);
    if (!trial->instances)
        return fail_memory(error);
    for (size_t i = 0, replicas = 0; i < count; i++) {
        replicas += layout_starts_replica(trial->placing, i, trial->layout.threads_per_stream);
        trial->instances[i] = (struct instance){.replica = replicas - 1};
    }
    if (!(trial->crew = crew_create(count, error)) ||
        order(trial, load, "preparing weights", error) ||
        order(trial, open_stream, "starting threads", error))
        return -1;
    if (trial->options.scenario != SCENARIO_OFFLINE && trial->subject->batch > 1)
        return refuse(error, "only Offline has batches, but the inputs hold %zu samples; give one",
                      trial->subject->batch);
    double start = clock_steady();
    trial->deadline = start + fmin(1, trial->options.duration / 2);
    order_check(trial, warm_up, "checking and warming up");
    trial->warm_up_seconds = clock_steady() - start;
    return 0;
}

struct trial *trial_create(struct subject *subject, const struct placing *placing,
                           const struct trial_options *options, struct error *error)
{
    struct trial *trial = calloc(1, sizeof *trial);
    if (!trial) {
        fail_memory(error);
        return NULL;
    }
    *trial = (struct trial){.subject = subject, .placing = placing, .options = *options};
    if (prepare(trial, error) == 0)
        return trial;
    trial_destroy(trial);
    return NULL;
}

void trial_destroy(struct trial *trial)
{
    struct error ignored;
    if (!trial)
        return;
    watch_destroy(trial->watch);
    trial->watch = NULL;
    if (trial->crew)
        (void)order(trial, close_stream, "ending", &ignored);
    progress_clear();
    crew_destroy(trial->crew);
    server_destroy(trial->server);
    free(trial->instances);
    latencies_destroy(trial->latencies);
    free(trial);
}

bool trial_outputs_right(const struct trial *trial)
{
    return trial->wrong.kind == ERROR_NONE;
}

static int start_watch(struct trial *trial, struct error *error)
{
    size_t each = trial->layout.threads_per_stream, count = trial->layout.streams * each;
    pid_t *threads = calloc(count, sizeof *threads);
    if (!threads)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        threads[i] = trial->subject->engine->thread_id(trial->subject, i / each, i % each);
    trial->watch = watch_create(trial->placing, threads, count, error);
    free(threads);
    return trial->watch ? 0 : -1;
}

/* As in MLPerf, a repeat's time runs to its last completion. */
static json_t *describe_repeat(const struct trial *trial)
{
    double start = INFINITY, end = 0;
    size_t samples = 0;
    for (size_t i = 0; i < trial->layout.streams; i++) {
        start = fmin(start, trial->instances[i].start);
        end = fmax(end, trial->instances[i].end);
        samples += trial->instances[i].queries * trial->subject->batch;
    }
    return json_pack("{sI sf so}", "samples", (json_int_t)samples, "seconds", end - start,
                     "throughput", json_figure((double)samples / (end - start)));
}

/* A burst shows what the instances can do; the search then offers shares of that. Gives the
 * repeat's description, and records the latencies of its best probe. */
static json_t *search_rate(struct trial *trial, const char *stage, json_t *record,
                           struct error *error)
{
    json_t *burst = describe_repeat(trial);
    server_begin_search(trial->server, json_figure_at(burst, "throughput"));
    json_decref(burst);
    while (server_begin_probe(trial->server)) {
        latencies_forget(trial->latencies);
        if (order(trial, serve_arrivals, stage, error) < 0 ||
            (server_end_probe(trial->server) &&
             latencies_record(trial->latencies, record, error) < 0))
            return NULL;
    }
    json_t *repeat = server_describe(trial->server);
    if (!repeat)
        fail_memory(error);
    return repeat;
}

static int time_repeats(struct trial *trial, bool on_schedule, json_t *record, struct error *error)
{
    const struct trial_options *options = &trial->options;
    double start = clock_steady(), began = clock_wall(), ended = began;
    for (size_t repeat = 1; repeat <= options->repeats; repeat++) {
        char stage[64];
        text_format(stage, sizeof stage, "repeat %zu of %zu", repeat, options->repeats);
        trial->deadline =
            on_schedule && !trial->server ? start + (double)repeat * options->duration : NAN;
        trial->last_repeat = repeat == options->repeats;
        if (order(trial, time_queries, stage, error) < 0)
            return -1;
        json_t *figures =
            trial->server ? search_rate(trial, stage, record, error) : describe_repeat(trial);
        if ((!figures && trial->server) ||
            json_push(json_at(record, "measurement.repeats"), figures, error) < 0)
            return -1;
        ended = clock_wall();
        if (trial->last_repeat && watch_record(trial->watch, record, error) < 0)
            return -1;
        order_check(trial, check, stage);
    }
    return json_put(record, "measurement.window",
                    json_pack("{sf sf}", "start", began, "end", ended), error);
}

static int add_remarks(const struct trial *trial, json_t *record, struct error *error)
{
    size_t idle = trial->placing->task->threads % trial->layout.streams;
    if (idle && record_warn(record, error, "%zu thread%s left over after %zu equal instances", idle,
                            plural(idle), trial->layout.streams) < 0)
        return -1;
    if (*trial->subject->warning && record_warn(record, error, "%s", trial->subject->warning) < 0)
        return -1;
    if (trial_outputs_right(trial))
        return 0;
    return record_invalidate(record, error, "the outputs are wrong: %s", trial->wrong.text);
}

int trial_run(struct trial *trial, bool on_schedule, json_t *record, struct error *error)
{
    const struct subject *subject = trial->subject;
    json_t *measurement =
        json_pack("{ss sI sI sf sf s[]}", "scenario", scenario_names[trial->options.scenario],
                  "instances", (json_int_t)trial->layout.streams, "threads_per_instance",
                  (json_int_t)trial->layout.threads_per_stream, "duration", trial->options.duration,
                  "warm_up_seconds", trial->warm_up_seconds, "repeats");
    if (json_put(record, "measurement", measurement, error) < 0 ||
        json_put(record, "result", json_pack("{sn ss}", "throughput", "unit", UNIT_USUAL), error) ||
        start_watch(trial, error) < 0 || time_repeats(trial, on_schedule, record, error) < 0 ||
        summary_record(record, error) < 0 ||
        (trial->server && server_record(trial->server, record, error) < 0) ||
        (!json_at(record, "result.latency_ms") &&
         latencies_record(trial->latencies, record, error) < 0) ||
        (subject->tokens && json_put(record, "result.tokens.per_second",
                                     json_figure((double)subject->tokens *
                                                 json_figure_at(record, "result.throughput")),
                                     error) < 0) ||
        json_put(record, "measurement.peak_memory_bytes", json_figure(counters_peak_bytes()),
                 error) ||
        (subject->profiled &&
         json_put(record, "measurement.profile", subject->engine->profile(subject), error) < 0) ||
        json_put(record, "workload", subject->engine->describe(subject), error) < 0)
        return -1;
    progress_clear();
    return add_remarks(trial, record, error);
}
