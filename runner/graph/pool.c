/* No lock is taken and no cache line is written by two threads, except when one that has finished
 * its own tasks takes some from a neighbour. */
#include "runner/graph/pool.h"

#include "spank/util/numbers.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Two lines, as CPUs fetch them in pairs. */
#define OWN_LINE _Alignas(128)

enum { SPINS = 1000, YIELDS = 4000 };

struct worker {
    OWN_LINE atomic_size_t next;   /* counts into its run of tasks */
    OWN_LINE atomic_uint finished; /* the last round that it is done with */
    struct pool *pool;
    size_t index;
    pthread_t thread;
    pid_t id;
};

struct pool {
    OWN_LINE atomic_uint round;
    pool_work *work; /* NULL tells the workers to leave */
    void *context;
    size_t tasks, threads;
    OWN_LINE atomic_uint sleepers;
    size_t started;
    struct worker workers[];
};

static void relax(unsigned attempt)
{
    if (attempt >= SPINS) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* A failed or interrupted futex call only makes the loop look again. */
static void await_round(struct pool *pool, unsigned seen)
{
    for (unsigned attempt = 0; atomic_load(&pool->round) == seen; attempt++) {
        if (attempt < SPINS + YIELDS) {
            relax(attempt);
            continue;
        }
        atomic_fetch_add(&pool->sleepers, 1);
        syscall(SYS_futex, &pool->round, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
        atomic_fetch_sub(&pool->sleepers, 1);
    }
}

static unsigned start_round(struct pool *pool)
{
    unsigned round = atomic_fetch_add(&pool->round, 1) + 1;
    if (atomic_load(&pool->sleepers))
        syscall(SYS_futex, &pool->round, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    return round;
}

/* A counter holds its round in the upper half, so that nobody has to reset it for the others. */
static bool claim(struct worker *owner, unsigned round, size_t count, size_t *index)
{
    size_t seen = atomic_load_explicit(&owner->next, memory_order_relaxed);
    do {
        *index = seen >> 32 == round ? seen & UINT_MAX : 0;
        if (*index >= count)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&owner->next, &seen,
                                                    (size_t)round << 32 | (*index + 1),
                                                    memory_order_relaxed, memory_order_relaxed));
    return true;
}

static void work_through(struct pool *pool, size_t thread, unsigned round)
{
    for (size_t step = 0; step <= smaller(POOL_NEIGHBOURS, pool->threads - 1); step++) {
        size_t owner = (thread + step) % pool->threads;
        size_t first = share_start(pool->tasks, pool->threads, owner);
        size_t count = share_start(pool->tasks, pool->threads, owner + 1) - first;
        for (size_t index; claim(&pool->workers[owner], round, count, &index);)
            pool->work(pool->context, first + index, thread);
    }
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    struct pool *pool = worker->pool;
    for (unsigned round = 1;; round++) {
        await_round(pool, round - 1);
        if (!pool->work)
            return NULL;
        if (round == 1)
            worker->id = (pid_t)syscall(SYS_gettid);
        work_through(pool, worker->index, round);
        atomic_store_explicit(&worker->finished, round, memory_order_release);
    }
}

static void run_round(struct pool *pool, size_t tasks, pool_work *work, void *context)
{
    pool->work = work;
    pool->context = context;
    pool->tasks = tasks;
    unsigned round = start_round(pool);
    work_through(pool, 0, round);
    for (struct worker *worker = pool->workers + 1; worker < pool->workers + pool->threads;
         worker++)
        for (unsigned attempt = 0;
             atomic_load_explicit(&worker->finished, memory_order_acquire) != round; attempt++)
            relax(attempt);
}

void pool_run(struct pool *pool, size_t tasks, pool_work *work, void *context)
{
    if (tasks > 1 && pool->threads > 1)
        run_round(pool, tasks, work, context);
    else
        for (size_t task = 0; task < tasks; task++)
            work(context, task, 0);
}

int thread_pin(pthread_t thread, unsigned cpu, struct error *error)
{
    cpu_set_t *set = CPU_ALLOC(cpu + 1);
    if (!set)
        return fail_memory(error);
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    CPU_ZERO_S(size, set);
    CPU_SET_S(cpu, size, set);
    int cause = pthread_setaffinity_np(thread, size, set);
    CPU_FREE(set);
    return cause ? fail(error, "cannot pin a thread to CPU %u: %s", cpu, strerror(cause)) : 0;
}

static void do_nothing(void *context, size_t task, size_t thread)
{
    (void)context, (void)task, (void)thread;
}

static int start_workers(struct pool *pool, const unsigned *cpus, struct error *error)
{
    pool->workers[0].id = (pid_t)syscall(SYS_gettid);
    for (size_t i = 1; i < pool->threads; i++) {
        struct worker *worker = &pool->workers[i];
        worker->pool = pool;
        worker->index = i;
        int cause = pthread_create(&worker->thread, NULL, serve, worker);
        if (cause)
            return fail(error, "cannot start thread %zu of %zu: %s; ask for fewer", i + 1,
                        pool->threads, strerror(cause));
        pool->started = i;
        if (cpus && thread_pin(worker->thread, cpus[i], error) < 0)
            return -1;
    }
    if (cpus && thread_pin(pthread_self(), cpus[0], error) < 0)
        return -1;
    run_round(pool, 0, do_nothing, NULL); /* after which every worker has told its id */
    return 0;
}

struct pool *pool_create(const unsigned *cpus, size_t threads, struct error *error)
{
    size_t size = sizeof(struct pool) + threads * sizeof(struct worker);
    struct pool *pool = aligned_alloc(_Alignof(struct pool), size);
    if (!pool) {
        fail_memory(error);
        return NULL;
    }
    memset(pool, 0, size);
    pool->threads = threads;
    if (start_workers(pool, cpus, error) < 0) {
        pool_destroy(pool);
        return NULL;
    }
    return pool;
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    pool->work = NULL;
    start_round(pool);
    for (size_t i = 1; i <= pool->started; i++)
        pthread_join(pool->workers[i].thread, NULL);
    free(pool);
}

size_t pool_threads(const struct pool *pool)
{
    return pool->threads;
}

pid_t pool_thread_id(const struct pool *pool, size_t thread)
{
    return pool->workers[thread].id;
}
