/* Watches where a measurement's threads and pages really are, and what disturbs them. */
#ifndef DLBENCH_WATCH_H
#define DLBENCH_WATCH_H

#include "runner/measure/placing.h"

/* Starts watching; threads[i] should be on the task's thread_cpus[i]. Borrows the placing. */
struct watch *watch_create(const struct placing *placing, const pid_t *threads, size_t count,
                           struct error *error);
void watch_destroy(struct watch *watch);
/* One system call for each thread, so it may be called while they are timed. */
int watch_sample(struct watch *watch, struct error *error);
/* Sets "placement.observed" and "measurement.disturbances", and judges the record by them. */
int watch_record(struct watch *watch, json_t *record, struct error *error);

/* Warns if a notable share of the CPUs' seconds was stolen. */
int warn_of_steal(json_t *record, double stolen, double available, struct error *error);

#endif
