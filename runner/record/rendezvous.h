/* A step's tasks meet through files beside the journal, to start together and pool their records.
 * Task 0 chairs. Nobody waits for ever, and whoever misses a start is not awaited again. */
#ifndef DLBENCH_RENDEZVOUS_H
#define DLBENCH_RENDEZVOUS_H

#include "runner/record/job.h"

struct rendezvous *rendezvous_create(const struct job *job, const char *root, struct error *error);
/* With `early`, tells the others not to wait for this task any more. */
void rendezvous_destroy(struct rendezvous *rendezvous, bool early);

/* Returns at the common start. The chair's `agenda` is copied into the others'. On failure the
 * caller is on its own, and should measure all the same. */
int rendezvous_start(struct rendezvous *rendezvous, json_t *agenda, double patience,
                     struct error *error);
/* Hands in this task's measurement. For the chair, it then fills `others`, by rank from 1 on, with
 * new measurements; those of tasks that did not come stay NULL. */
void rendezvous_finish(struct rendezvous *rendezvous, const struct measurement *own,
                       double patience, struct measurement **others);

#endif
