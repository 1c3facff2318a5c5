/* Rebuilds a running job's comment from its journal, under the journal's lock. */
#ifndef DLBENCH_PUBLISH_H
#define DLBENCH_PUBLISH_H

#include "runner/record/job.h"

/* `unsaved`, unless NULL, is a record that the journal could not take. Slurm is not asked to
 * change a comment that is already right. */
int publish(struct job *job, const char *root, json_t *unsaved, struct error *error);

/* Saves a placement record and publishes it, unless the journal has that placement already or,
 * with `once`, any record at all. */
int publish_placement(struct job *job, const char *root, json_t *record, bool once,
                      struct error *error);

/* Whether a lock in this folder keeps a second writer out. */
int publish_check_locks(const char *folder, struct error *error);

#endif
