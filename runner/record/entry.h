/* Between measurements and the entries of a job's comment. */
#ifndef DLBENCH_ENTRY_H
#define DLBENCH_ENTRY_H

#include "runner/record/comment.h"
#include "runner/record/measurement.h"

/* Adds the entry of a step or a placement record; a task's record has none. A placement that the
 * comment has already is not added again. */
int entry_add(struct comment *comment, const struct measurement *measurement, struct error *error);
/* As much of a measurement as an entry tells. */
struct measurement *entry_expand(const struct entry *entry, struct error *error);

#endif
