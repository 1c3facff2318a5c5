/* The step record of a measurement that several tasks made. */
#ifndef DLBENCH_TOTAL_H
#define DLBENCH_TOTAL_H

#include "runner/formats/json.h"

/* `tasks` holds the task records by rank, with null for a missing one; the first is present.
 * Throughputs are summed only if all are there, ran the same thing, and overlapped in time. */
json_t *total_create(const json_t *tasks, const char *id, struct error *error);

#endif
