#include "runner/measure/watch.h"

#include "runner/measure/counters.h"
#include "runner/measure/observed.h"
#include "runner/record/record.h"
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
    const struct placing *placing;
    hwloc_bitmap_t cpus; /* the union of the threads' masks */
    double start;
    struct counters counters;
    double megahertz_sum, samples;
    size_t turn; /* the thread whose frequency is read next */
    double joules, meter;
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
        thread->cpu = watch->placing->task->thread_cpus[i];
        if (!(thread->mask = hwloc_bitmap_alloc()))
            return fail_memory(error);
        if (observe_thread(getpid(), thread->id, &thread->first, error) < 0)
            return -1;
    }
    watch->counters = counters_read(watch->placing->task->cpus);
    watch->meter = counters_joules();
    watch->start = clock_steady();
    return watch_sample(watch, error);
}

struct watch *watch_create(const struct placing *placing, const pid_t *threads, size_t count,
                           struct error *error)
{
    struct watch *watch = calloc(1, sizeof *watch + count * sizeof(struct thread));
    if (!watch) {
        fail_memory(error);
        return NULL;
    }
    watch->placing = placing;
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

static int judge_threads(const struct watch *watch, json_t *record, struct error *error)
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
    if (stray &&
        (json_put(record, "placement.departed_from", json_bitmap(watch->placing->task->cpus),
                  error) < 0 ||
         record_invalidate(record, error, "thread %td left CPU %u; it was allowed on %s",
                           stray - watch->threads, stray->cpu, bitmap_brief(stray->mask).text) < 0))
        return -1;
    if (!crowded)
        return 0;
    if (json_put(record, "placement.oversubscribed", json_true(), error) < 0)
        return -1;
    return record_invalidate(record, error,
                             "busy threads shared CPU %ld; use fewer threads or more CPUs",
                             crowded->last.cpu);
}

static int record_observed(const struct watch *watch, double seconds, json_t *record,
                           struct error *error)
{
    size_t busy = 0, bytes[OBSERVED_NODES];
    for (size_t i = 0; i < watch->count; i++)
        busy += cpu_seconds(&watch->threads[i]) > 0.1 * seconds;
    bool paged = observe_pages(getpid(), bytes, error) == 0;
    return observed_record(
        watch->placing,
        &(struct observed){watch->cpus, busy, describe_threads(watch), paged ? bytes : NULL},
        record, error);
}

static int warn_of_loss(json_t *record, double lost, double available, double notable,
                        const char *cause, struct error *error)
{
    if (!(lost > notable_seconds && lost > notable * available))
        return 0;
    return record_warn(record, error, "%.0f%% of the CPUs' time went to %s",
                       fmin(100, 100 * lost / available), cause);
}

int warn_of_steal(json_t *record, double stolen, double available, struct error *error)
{
    return warn_of_loss(record, stolen, available, notable_steal, "the hypervisor", error);
}

static int record_disturbances(const struct watch *watch, double seconds, json_t *record,
                               struct error *error)
{
    hwloc_const_bitmap_t cpus = watch->placing->task->cpus;
    struct counters now = counters_read(cpus);
    double other = now.busy_seconds - watch->counters.busy_seconds;
    double stolen = now.steal_seconds - watch->counters.steal_seconds;
    double throttled = now.throttled_seconds - watch->counters.throttled_seconds;
    double available = seconds * (double)bitmap_count(cpus);
    long switches = 0, migrations = 0;
    for (const struct thread *thread = watch->threads; thread < watch->threads + watch->count;
         thread++) {
        other -= cpu_seconds(thread);
        switches += counted(thread->first.involuntary_switches, thread->last.involuntary_switches);
        migrations += counted(thread->first.migrations, thread->last.migrations);
    }
    json_t *disturbances =
        json_pack("{so so so so so so so so}", "involuntary_switches", json_count(switches),
                  "migrations", json_count(migrations), "steal_seconds", json_figure(stolen),
                  "other_load_seconds", json_figure(other < 0 ? 0 : other), "cpu_quota",
                  json_figure(now.quota_cpus), "throttled_seconds", json_figure(throttled),
                  "megahertz", json_figure(watch->megahertz_sum / watch->samples), "node_joules",
                  json_figure(watch->joules));
    if (json_put(record, "measurement.disturbances", disturbances, error) < 0 ||
        warn_of_loss(record, other, available, notable_load, "other processes; try --exclusive",
                     error) ||
        warn_of_steal(record, stolen, available, error))
        return -1;
    return warn_of_loss(record, throttled, available, 0, "throttling by a cgroup's CPU quota",
                        error);
}

int watch_record(struct watch *watch, json_t *record, struct error *error)
{
    if (watch_sample(watch, error) < 0)
        return -1;
    double seconds = clock_steady() - watch->start;
    for (struct thread *thread = watch->threads; thread < watch->threads + watch->count; thread++)
        if (observe_thread(getpid(), thread->id, &thread->last, error) < 0)
            return -1;
    if (record_disturbances(watch, seconds, record, error) < 0 ||
        record_observed(watch, seconds, record, error) < 0)
        return -1;
    return judge_threads(watch, record, error);
}
