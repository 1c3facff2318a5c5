/* Watches where a measurement's threads and pages really are, and what disturbs them. */
#ifndef DLBENCH_WATCH_H
#define DLBENCH_WATCH_H

#include "runner/measure/task_placement.h"

/* Starts watching; threads[i] should be on the task's thread_cpus[i]. Borrows the placement. */
struct watch *watch_create(const struct task_placement *placement, const pid_t *threads,
                           size_t count, struct error *error);
void watch_destroy(struct watch *watch);
/* One system call for each thread, so it may be called while they are timed. */
int watch_sample(struct watch *watch, struct error *error);
/* Sets the observed placement and the disturbances, and judges the measurement by them. Its window
 * must be set. */
int watch_finish(struct watch *watch, struct measurement *measurement, struct error *error);

/* Warns of each disturbance that took a notable share of the CPUs' `available` seconds. */
void warn_of_disturbances(struct measurement *measurement, double available);

#endif
