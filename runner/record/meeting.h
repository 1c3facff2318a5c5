/* A step's tasks meet through files beside the journal, to start together and pool their records.
 * Task 0 chairs. Nobody waits for ever, and whoever misses a start is not awaited again. */
#ifndef DLBENCH_MEETING_H
#define DLBENCH_MEETING_H

#include "runner/record/job.h"

struct meeting *meeting_create(const struct job *job, const char *root, struct error *error);
/* With `early`, tells the others not to wait for this task any more. */
void meeting_destroy(struct meeting *meeting, bool early);

/* Returns at the common start. The chair's `agenda` is copied into the others'. On failure the
 * caller is on its own, and should measure all the same. */
int meeting_start(struct meeting *meeting, json_t *agenda, double patience, struct error *error);
/* Hands in this task's record. The chair gets a new list of every task's, by rank, with null for
 * those that did not come; the others get an empty one. */
json_t *meeting_finish(struct meeting *meeting, json_t *record, double patience,
                       struct error *error);

#endif
