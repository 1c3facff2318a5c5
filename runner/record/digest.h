/* Between records and the comment's entries. */
#ifndef DLBENCH_DIGEST_H
#define DLBENCH_DIGEST_H

#include "runner/formats/json.h"
#include "runner/record/comment.h"

/* Adds the entries of step and placement records; a placement is listed once. */
int digest_add(struct comment *comment, const json_t *records, struct error *error);
/* Rebuilds a parsed comment from a journal's digest, keeping the entries and the count that other
 * journals put there. `published` is how many of these measurements it was given before. */
int digest_merge(struct comment *comment, const struct comment *journal, size_t published,
                 struct error *error);
/* As much of a record as an entry tells, for a job whose journal is out of reach. */
json_t *digest_expand(const struct entry *entry);
/* An entry's throughput, or NAN. */
double digest_throughput(const struct entry *entry);

#endif
