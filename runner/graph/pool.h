/* Pinned threads that share out numbered tasks. The thread that creates a pool is its thread 0,
 * and the only one that may run or destroy it. */
#ifndef DLBENCH_POOL_H
#define DLBENCH_POOL_H

#include "spank/util/error.h"

#include <pthread.h>
#include <stddef.h>
#include <sys/types.h>

/* A thread that has run out of tasks takes some from this many that follow it. */
enum { POOL_NEIGHBOURS = 3 };

typedef void pool_work(void *context, size_t task, size_t thread);

/* Pins thread i to cpus[i], the caller included. With NULL for `cpus`, nothing is pinned. */
struct pool *pool_create(const unsigned *cpus, size_t threads, struct error *error);
void pool_destroy(struct pool *pool);

/* Returns when every task is done. Each thread starts on its own consecutive run of tasks. */
void pool_run(struct pool *pool, size_t tasks, pool_work *work, void *context);
size_t pool_threads(const struct pool *pool);
/* The kernel's id for a thread. */
pid_t pool_thread_id(const struct pool *pool, size_t thread);

/* Also for threads that are in no pool. */
int thread_pin(pthread_t thread, unsigned cpu, struct error *error);

#endif
