/* Looking for a job's journal, by what sacct says of the job. */
#ifndef DLBENCH_SEARCH_H
#define DLBENCH_SEARCH_H

#include "runner/formats/json.h"
#include "runner/record/accounting.h"

#include <limits.h>

struct search {
    char root[PATH_MAX];
    bool force;  /* for history_sync */
    size_t jobs; /* that sacct listed */
    json_t *found;
};

/* Conclude the search even if this fails. */
int search_begin(struct search *search, const char *job, struct error *error);
/* A new list of the records of one of sacct's rows. */
json_t *search_row(const struct search *search, const struct job_row *row, bool has_digest,
                   struct error *error);
/* Hands over the list of what was found, or refuses if that is nothing. */
json_t *search_conclude(struct search *search, int status, const char *job, struct error *error);

#endif
