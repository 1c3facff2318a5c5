#include "runner/measure/observe/watch.h"

#include "runner/measure/observe/counters.h"
#include "runner/measure/observe/observed.h"
#include "runner/measure/observe/suspension.h"
#include "spank/placement/observe.h"
#include "spank/util/clock.h"
#include "spank/util/text.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* Shares of the threads' time from which a warning is due. */
static const double notable_load = 0.05, notable_steal = 0.02;
/* Counters move in ticks, so less than this says nothing. */
static const double notable_seconds = 0.05;

struct thread {
    pid_t id;
    unsigned cpu;        /* where it belongs */
    hwloc_bitmap_t mask; /* every CPU that it was seen to be allowed */
    struct thread_state first, last;
};

struct watch {
    const struct task_placement *placement;
    hwloc_bitmap_t cpus; /* the union of the threads' masks */
    double start;
    struct counters counters;
    double megahertz_sum, samples;
    size_t turn; /* the thread whose frequency is read next */
    double joules, meter;
    struct suspension *suspension;
    size_t count;
    struct thread threads[];
};

static int start(struct watch *watch, const pid_t *ids, struct error *error)
{
    if (!(watch->cpus = hwloc_bitmap_alloc()))
        return fail_memory(error);
    for (size_t i = 0; i < watch->count; i++) {
        struct thread *thread = &watch->threads[i];
        thread->id = ids[i];
        thread->cpu = watch->placement->task->thread_cpus[i];
        if (!(thread->mask = hwloc_bitmap_alloc()))
            return fail_memory(error);
        if (observe_thread(getpid(), thread->id, &thread->first, error) < 0)
            return -1;
    }
    if (!(watch->suspension = suspension_watch(error)))
        return -1;
    watch->counters = counters_read(watch->placement->task->cpus);
    watch->meter = counters_joules();
    watch->start = clock_steady();
    return watch_sample(watch, error);
}

struct watch *watch_create(const struct task_placement *placement, const pid_t *threads,
                           size_t count, struct error *error)
{
    struct watch *watch = calloc(1, sizeof *watch + count * sizeof(struct thread));
    if (!watch) {
        fail_memory(error);
        return NULL;
    }
    watch->placement = placement;
    watch->count = count;
    if (start(watch, threads, error) == 0)
        return watch;
    watch_destroy(watch);
    return NULL;
}

void watch_destroy(struct watch *watch)
{
    if (!watch)
        return;
    for (size_t i = 0; i < watch->count; i++)
        hwloc_bitmap_free(watch->threads[i].mask);
    hwloc_bitmap_free(watch->cpus);
    suspension_finish(watch->suspension, NULL);
    free(watch);
}

int watch_sample(struct watch *watch, struct error *error)
{
    for (struct thread *thread = watch->threads; thread < watch->threads + watch->count; thread++) {
        hwloc_bitmap_t mask = affinity_get(thread->id, error);
        if (!mask)
            return -1;
        int status = hwloc_bitmap_or(thread->mask, thread->mask, mask) |
                     hwloc_bitmap_or(watch->cpus, watch->cpus, mask);
        hwloc_bitmap_free(mask);
        if (status < 0)
            return fail_memory(error);
    }
    watch->megahertz_sum += counters_megahertz(watch->threads[watch->turn].cpu);
    watch->samples++;
    watch->turn = watch->turn + 1 < watch->count ? watch->turn + 1 : 0;
    double meter = isnan(watch->meter) ? NAN : counters_joules();
    watch->joules += meter < watch->meter ? 0 : meter - watch->meter;
    watch->meter = meter;
    return 0;
}

static long counted(long first, long last)
{
    return first < 0 || last < 0 ? -1 : last - first;
}

static double cpu_seconds(const struct thread *thread)
{
    return thread->last.cpu_seconds - thread->first.cpu_seconds;
}

static json_t *describe_threads(const struct watch *watch)
{
    json_t *list = json_array();
    for (const struct thread *thread = watch->threads; thread < watch->threads + watch->count;
         thread++)
        list = json_grow(list, json_pack("{so so so}", "mask", json_bitmap(thread->mask), "cpu",
                                         json_count(thread->last.cpu), "cpu_seconds",
                                         json_figure(cpu_seconds(thread))));
    return list;
}

static void judge_threads(const struct watch *watch, struct measurement *measurement)
{
    const struct thread *end = watch->threads + watch->count, *stray = NULL, *crowded = NULL;
    for (const struct thread *thread = watch->threads; thread < end; thread++) {
        if (bitmap_count(thread->mask) != 1 || !hwloc_bitmap_isset(thread->mask, thread->cpu) ||
            counted(thread->first.migrations, thread->last.migrations) > 0)
            stray = thread;
        for (const struct thread *other = watch->threads; other < thread && !crowded; other++)
            if (other->last.cpu == thread->last.cpu)
                crowded = thread;
    }
    if (stray) {
        measurement->departed_from = measurement->planned_cpus;
        measurement_invalidate(measurement, "thread %td left CPU %u; it was allowed on %s",
                               stray - watch->threads, stray->cpu, bitmap_brief(stray->mask).text);
    }
    if (crowded) {
        measurement->oversubscribed = FLAG_YES;
        measurement_invalidate(measurement,
                               "busy threads shared CPU %ld; use fewer threads or more CPUs",
                               crowded->last.cpu);
    }
}

static void describe_observed(const struct watch *watch, double seconds,
                              struct measurement *measurement)
{
    size_t bytes[OBSERVED_NODES];
    struct error ignored;
    struct observed observed = {.cpus = watch->cpus, .threads = describe_threads(watch)};
    for (size_t i = 0; i < watch->count; i++)
        observed.busy_threads += cpu_seconds(&watch->threads[i]) > 0.1 * seconds;
    if (observe_pages(getpid(), bytes, &ignored) == 0)
        observed.bytes = bytes;
    observed_describe(watch->placement, &observed, measurement);
}

static void warn_of_loss(struct measurement *measurement, double lost, double available,
                         double notable, const char *cause)
{
    if (lost > notable_seconds && lost > notable * available)
        measurement_warn(measurement, "%.0f%% of the CPUs' time went to %s",
                         fmin(100, 100 * lost / available), cause);
}

void warn_of_disturbances(struct measurement *measurement, double available)
{
    warn_of_loss(measurement, measurement->other_load_seconds, available, notable_load,
                 "other processes; try --exclusive");
    warn_of_loss(measurement, measurement->steal_seconds, available, notable_steal,
                 "the hypervisor");
    warn_of_loss(measurement, measurement->throttled_seconds, available, 0,
                 "throttling by a cgroup's CPU quota");
}

static void describe_disturbances(const struct watch *watch, double seconds,
                                  struct measurement *measurement)
{
    hwloc_const_bitmap_t cpus = watch->placement->task->cpus;
    struct counters now = counters_read(cpus);
    double other = now.busy_seconds - watch->counters.busy_seconds;
    long switches = 0, migrations = 0;
    for (const struct thread *thread = watch->threads; thread < watch->threads + watch->count;
         thread++) {
        other -= cpu_seconds(thread);
        switches += counted(thread->first.involuntary_switches, thread->last.involuntary_switches);
        migrations += counted(thread->first.migrations, thread->last.migrations);
    }
    /* The meter also ran through the untimed queries at the end. */
    double timed_share = fmin(1, (measurement->window_end - measurement->window_start) / seconds);
    measurement->involuntary_switches = known_count(switches);
    measurement->migrations = known_count(migrations);
    measurement->steal_seconds = now.steal_seconds - watch->counters.steal_seconds;
    measurement->other_load_seconds = other < 0 ? 0 : other;
    measurement->cpu_quota = now.quota_cpus;
    measurement->throttled_seconds = now.throttled_seconds - watch->counters.throttled_seconds;
    measurement->megahertz = watch->megahertz_sum / watch->samples;
    measurement->node_joules = watch->joules * timed_share;
    warn_of_disturbances(measurement, seconds * (double)bitmap_count(cpus));
}

int watch_finish(struct watch *watch, struct measurement *measurement, struct error *error)
{
    suspension_finish(watch->suspension, measurement);
    watch->suspension = NULL;
    if (watch_sample(watch, error) < 0)
        return -1;
    double seconds = clock_steady() - watch->start;
    for (struct thread *thread = watch->threads; thread < watch->threads + watch->count; thread++)
        if (observe_thread(getpid(), thread->id, &thread->last, error) < 0)
            return -1;
    describe_disturbances(watch, seconds, measurement);
    describe_observed(watch, seconds, measurement);
    judge_threads(watch, measurement);
    return 0;
}
