/* One thread for each instance. They all carry out the same task, while the thread that gave it
 * is free to watch. */
#ifndef DLBENCH_INSTANCE_THREADS_H
#define DLBENCH_INSTANCE_THREADS_H

#include "spank/util/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef int instance_task(void *context, size_t instance, struct error *error);

struct instance_threads *instance_threads_create(size_t count, struct error *error);
/* The last task must have ended. */
void instance_threads_destroy(struct instance_threads *threads);

void instance_threads_start(struct instance_threads *threads, instance_task *task, void *context);
/* Whether every thread is done, after waiting `seconds` at most. */
bool instance_threads_wait(struct instance_threads *threads, double seconds);
/* Of the task that has ended: the first instance's failure, if any. */
int instance_threads_status(const struct instance_threads *threads, struct error *error);

#endif
