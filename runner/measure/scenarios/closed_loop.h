/* Each instance issues a query as soon as its last one is answered.
 *
 * An instance times its own queries, and the node is under full load throughout: repeats follow
 * each other without a pause, and one that has finished goes on, untimed, until all have. A
 * repeat's throughput is the sum of the instances' rates. */
#ifndef DLBENCH_CLOSED_LOOP_H
#define DLBENCH_CLOSED_LOOP_H

#include "runner/measure/harness.h"

/* As a scenario's `measure` and `repeat_seconds`. */
int closed_loop_measure(struct harness *harness, struct measurement *measurement,
                        struct error *error);
double closed_loop_seconds(const struct timing *timing, double query_seconds);

/* The samples a second of one repeat that is not recorded. */
int closed_loop_capacity(struct harness *harness, double *rate, struct error *error);

#endif
