#include "runner/measure/wrap/tree.h"

#include "runner/formats/logs/finding.h"
#include "runner/measure/observe/observed.h"
#include "runner/measure/observe/suspension.h"
#include "runner/measure/wrap/processes.h"
#include "spank/placement/observe.h"
#include "spank/util/clock.h"
#include "spank/util/list.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { SUSTAINED = 3, MOST_LISTED = 1024 };

/* Threads are read, and pages counted, each for this share of the time at most. */
static const double budget = 0.002, shortest_pause = 0.1;

struct thread {
    pid_t id;
    long ticks, cpu;
    size_t seen;         /* in which sample, last */
    hwloc_bitmap_t mask; /* as it was when the thread last made progress */
};

struct tree {
    const struct task_placement *placement;
    struct thread *threads; /* the first `sorted` by id */
    size_t count, sorted, most_threads, samples;
    size_t running[SUSTAINED], busy; /* in the latest samples, and the most that all of them had */
    double resident, peak_bytes;
    double start, pages_due;
    bool counting_pages;
    size_t counted[OBSERVED_NODES], pages[OBSERVED_NODES], page_total; /* now, and at the fullest */
    char log[PATH_MAX];
    bool has_log, starved, stopped;
};

struct tree *tree_create(const struct task_placement *placement, size_t most_threads,
                         struct error *error)
{
    struct tree *tree = calloc(1, sizeof *tree);
    if (!tree) {
        fail_memory(error);
        return NULL;
    }
    tree->placement = placement;
    tree->most_threads = most_threads;
    tree->start = clock_steady();
    return tree;
}

void tree_destroy(struct tree *tree)
{
    for (size_t i = 0; tree && i < tree->count; i++)
        hwloc_bitmap_free(tree->threads[i].mask);
    if (tree)
        free(tree->threads);
    free(tree);
}

static int by_id(const void *a, const void *b)
{
    return ((const struct thread *)a)->id - ((const struct thread *)b)->id;
}

static struct thread *find_thread(struct tree *tree, pid_t id)
{
    struct thread fresh = {.id = id, .ticks = -1};
    struct thread *known =
        tree->sorted ? bsearch(&fresh, tree->threads, tree->sorted, sizeof fresh, by_id) : NULL;
    if (known)
        return known;
    struct thread *threads = tree->count < tree->most_threads
                                 ? list_make_room(tree->threads, tree->count, sizeof fresh)
                                 : NULL;
    tree->starved |= !threads;
    if (!threads)
        return NULL;
    (tree->threads = threads)[tree->count] = fresh;
    return &threads[tree->count++];
}

static void note_process(struct tree *tree, pid_t process, const char *stat)
{
    size_t bytes[OBSERVED_NODES];
    struct error ignored;
    tree->resident += fmax(0, (double)observe_stat_field(stat, STAT_RESIDENT_PAGES)) *
                      (double)sysconf(_SC_PAGESIZE);
    tree->has_log = tree->has_log || process_has_open(process, LOADGEN_SUMMARY, tree->log);
    if (tree->counting_pages && observe_pages(process, bytes, &ignored) == 0)
        for (size_t node = 0; node < OBSERVED_NODES; node++)
            tree->counted[node] += bytes[node];
}

static void note_thread(void *context, pid_t process, pid_t id, const char *stat)
{
    struct tree *tree = context;
    struct error ignored;
    const char *name_end = strrchr(stat, ')');
    long ticks =
        observe_stat_field(stat, STAT_USER_TICKS) + observe_stat_field(stat, STAT_SYSTEM_TICKS);
    struct thread *thread = find_thread(tree, id);
    if (id == process)
        note_process(tree, process, stat);
    tree->running[tree->samples % SUSTAINED] += name_end && strncmp(name_end, ") R", 3) == 0;
    tree->stopped |= name_end && strncmp(name_end, ") T", 3) == 0;
    if (!thread)
        return;
    hwloc_bitmap_t mask = ticks == thread->ticks ? NULL : affinity_get(id, &ignored);
    if (mask)
        hwloc_bitmap_free(thread->mask);
    *thread = (struct thread){id, ticks, observe_stat_field(stat, STAT_PROCESSOR), tree->samples,
                              mask ? mask : thread->mask};
}

/* Threads that have ended without doing anything are forgotten. */
static void tidy(struct tree *tree)
{
    size_t kept = 0, total = 0, sustained = SIZE_MAX;
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->threads[i].seen == tree->samples || tree->threads[i].ticks > 0)
            tree->threads[kept++] = tree->threads[i];
        else
            hwloc_bitmap_free(tree->threads[i].mask);
    }
    if ((tree->sorted = tree->count = kept))
        qsort(tree->threads, kept, sizeof *tree->threads, by_id);
    for (size_t i = 0; i < SUSTAINED; i++)
        sustained = smaller(sustained, tree->running[i]);
    tree->busy = larger(tree->busy, sustained);
    tree->peak_bytes = fmax(tree->peak_bytes, tree->resident);
    for (size_t node = 0; node < OBSERVED_NODES; node++)
        total += tree->counted[node];
    if (total > tree->page_total)
        memcpy(tree->pages, tree->counted, sizeof tree->pages);
    tree->page_total = larger(tree->page_total, total);
}

double tree_sample(struct tree *tree)
{
    double now = clock_steady(), before = clock_spent();
    tree->counting_pages = now >= tree->pages_due;
    tree->running[++tree->samples % SUSTAINED] = 0;
    tree->resident = 0;
    memset(tree->counted, 0, sizeof tree->counted);
    processes_walk(note_thread, tree);
    tidy(tree);
    double pause = (clock_spent() - before) / budget;
    if (!tree->counting_pages)
        return fmax(shortest_pause, pause);
    tree->pages_due = now + fmax(pause, fmin(10, (now - tree->start) / 2)) + shortest_pause * 1.5;
    return shortest_pause;
}

const char *tree_loadgen_log(const struct tree *tree)
{
    return tree->has_log ? tree->log : NULL;
}

/* Lists the threads that did the work, and adds their masks to `cpus`. */
static json_t *list_workers(const struct tree *tree, hwloc_bitmap_t cpus)
{
    json_t *list = json_array();
    long most = 0;
    for (size_t i = 0; i < tree->count; i++)
        most = tree->threads[i].ticks > most ? tree->threads[i].ticks : most;
    for (size_t i = 0; i < tree->count; i++) {
        const struct thread *thread = &tree->threads[i];
        if (!thread->mask || 4 * thread->ticks < most)
            continue;
        if (hwloc_bitmap_or(cpus, cpus, thread->mask) < 0)
            list = json_grow(list, NULL);
        if (json_array_size(list) < MOST_LISTED)
            list = json_grow(list, json_pack("{so so sf}", "mask", json_bitmap(thread->mask), "cpu",
                                             json_count(thread->cpu), "cpu_seconds",
                                             (double)thread->ticks / (double)sysconf(_SC_CLK_TCK)));
    }
    return list;
}

static void judge(const struct tree *tree, hwloc_const_bitmap_t cpus,
                  struct measurement *measurement)
{
    const struct task_plan *task = tree->placement->task;
    const struct topology *topology = tree->placement->topology;
    bool left = !hwloc_bitmap_isincluded(cpus, task->cpus);
    bool shrank = topology_cores_in(topology, cpus) <
                  smaller(task->threads, topology_cores_in(topology, task->cpus));
    if (left || shrank) {
        measurement->departed_from = measurement->planned_cpus;
        measurement_invalidate(
            measurement,
            "the program pinned itself to CPUs %s, but was placed on %s; turn off "
            "its own binding, or ask for that placement",
            bitmap_brief(cpus).text, bitmap_brief(task->cpus).text);
    }
    if (tree->starved)
        measurement_warn(measurement, "the program had too many threads to watch them all");
    if (tree->busy > bitmap_count(cpus)) {
        measurement->oversubscribed = FLAG_YES;
        measurement_invalidate(
            measurement,
            "oversubscribed: %zu busy threads shared %zu CPU%s; use fewer threads or more CPUs",
            tree->busy, bitmap_count(cpus), plural(bitmap_count(cpus)));
    }
}

void tree_describe(const struct tree *tree, double peak_bytes, struct measurement *measurement)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    if (!cpus) {
        measurement->out_of_memory = true;
        return;
    }
    struct observed observed = {cpus, tree->busy, list_workers(tree, cpus),
                                tree->page_total ? tree->pages : NULL};
    measurement->peak_memory_bytes = fmax(peak_bytes, tree->peak_bytes);
    if (tree->stopped)
        suspension_invalidate(measurement);
    if (hwloc_bitmap_iszero(cpus)) {
        json_decref(observed.threads);
    } else {
        observed_describe(tree->placement, &observed, measurement);
        judge(tree, cpus, measurement);
    }
    hwloc_bitmap_free(cpus);
}
