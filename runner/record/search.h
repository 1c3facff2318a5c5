/* Looking for a job's journal, by what sacct says of the job. */
#ifndef DLBENCH_SEARCH_H
#define DLBENCH_SEARCH_H

#include "runner/record/accounting.h"
#include "runner/record/measurement.h"

/* Checks the job's id, and fills a buffer of PATH_MAX bytes with the journal's root. */
int search_begin(char *root, const char *job, struct error *error);
/* Fills an empty list with the records of one of sacct's rows. */
int search_row(const char *root, const struct job_row *row, bool has_comment,
               struct measurements *records, struct error *error);
int search_refuse_empty(const char *root, const char *job, struct error *error);

#endif
