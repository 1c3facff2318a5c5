#include "runner/measure/scenarios/closed_loop.h"

#include "runner/measure/latencies.h"
#include "spank/util/clock.h"

#include <math.h>
#include <stdlib.h>

/* One instance's part in one repeat. */
struct lap {
    size_t queries;
    double start, end;
};

struct closed_loop {
    struct harness *harness;
    size_t repeats;
    bool on_schedule;
    struct latencies *latencies; /* NULL if the repeats are not recorded */
    struct lap *laps;            /* [instance][repeat] */
    atomic_size_t finished;
};

static struct lap time_lap(const struct closed_loop *loop, struct instance *instance, size_t repeat)
{
    const struct harness *harness = loop->harness;
    struct lap lap = {.start = clock_steady()};
    double deadline = lap.start + harness->timing.duration;
    if (loop->on_schedule)
        deadline = harness->began + (double)(repeat + 1) * harness->timing.duration;
    lap.end = lap.start;
    do {
        double issued = lap.end;
        instance_query(instance);
        lap.end = clock_steady();
        lap.queries++;
        if (loop->latencies)
            latencies_add(loop->latencies, instance->index, lap.end - issued,
                          instance->response.first_token - issued);
    } while (lap.end < deadline);
    return lap;
}

static void run_laps(void *context, struct instance *instance)
{
    struct closed_loop *loop = context;
    for (size_t repeat = 0; repeat < loop->repeats; repeat++) {
        if (instance->index == 0 && loop->latencies)
            loop->harness->repeat = repeat + 1;
        loop->laps[instance->index * loop->repeats + repeat] = time_lap(loop, instance, repeat);
        instance_check(instance);
    }
    loop->finished++;
    while (loop->finished < loop->harness->layout.instances)
        instance_query(instance);
}

/* The caller frees the laps. */
static int run(struct closed_loop *loop, struct error *error)
{
    loop->laps = calloc(loop->harness->layout.instances * loop->repeats, sizeof *loop->laps);
    return loop->laps ? harness_run(loop->harness, run_laps, loop, error) : fail_memory(error);
}

/* Also moves harness->ended on to the repeat's end. */
static struct repeat sum_laps(const struct closed_loop *loop, size_t index)
{
    struct harness *harness = loop->harness;
    struct repeat repeat = {0};
    for (size_t instance = 0; instance < harness->layout.instances; instance++) {
        const struct lap *lap = &loop->laps[instance * loop->repeats + index];
        double samples = (double)(lap->queries * harness->subject->batch);
        repeat.samples += samples;
        repeat.throughput += samples / (lap->end - lap->start);
        harness->ended = fmax(harness->ended, lap->end);
    }
    repeat.seconds = repeat.samples / repeat.throughput;
    return repeat;
}

int closed_loop_measure(struct harness *harness, struct measurement *measurement,
                        struct error *error)
{
    struct closed_loop loop = {
        .harness = harness,
        .repeats = harness->timing.repeats,
        .on_schedule = harness->on_schedule,
        .latencies = latencies_create(harness->layout.instances, harness->subject->tokens, error)};
    int status = loop.latencies ? run(&loop, error) : -1;
    for (size_t repeat = 0; status == 0 && repeat < loop.repeats; repeat++)
        measurement_add_repeat(measurement, sum_laps(&loop, repeat));
    if (status == 0)
        latencies_describe(loop.latencies, measurement);
    latencies_destroy(loop.latencies);
    free(loop.laps);
    return status;
}

int closed_loop_capacity(struct harness *harness, double *rate, struct error *error)
{
    struct closed_loop loop = {.harness = harness, .repeats = 1};
    int status = run(&loop, error);
    if (status == 0)
        *rate = sum_laps(&loop, 0).throughput;
    free(loop.laps);
    return status;
}

double closed_loop_seconds(const struct timing *timing, double query_seconds)
{
    return fmax(timing->duration, query_seconds);
}
