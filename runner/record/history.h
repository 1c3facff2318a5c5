/* Jobs after the fact: their records, and their comments in the accounting database. */
#ifndef DLBENCH_HISTORY_H
#define DLBENCH_HISTORY_H

#include "runner/formats/json.h"
#include "runner/record/accounting.h"

/* A new list of the job's records, from the journal, or from its comment if there is none.
 * `cluster` may be NULL. */
json_t *history_read(const char *job, const char *cluster, struct error *error);

/* A new list of the records that a row's comment stands for. */
json_t *history_expand(const struct job_row *row, struct error *error);

/* Rewrites a finished job's stored comment from the journal. Gives a new list with the "job_id",
 * "measurements" and "comment" of each part. `force` accepts changes to the user's own text. */
json_t *history_sync(const char *job, const char *cluster, bool force, struct error *error);

#endif
