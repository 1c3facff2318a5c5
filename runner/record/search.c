#include "runner/record/search.h"

#include "runner/record/journal.h"
#include "spank/util/text.h"

#include <stdlib.h>

/* A requeued job's folder is older than its last submit time; so is that of another job that once
 * had its id. The comment or a restart count tells them apart. */
json_t *search_row(const struct search *search, const struct job_row *row, bool has_digest,
                   struct error *error)
{
    const char *root = search->root;
    struct job job = {.id = strtol(row->cells[COLUMN_RAW_JOB], NULL, 10),
                      .cluster = row->cells[COLUMN_CLUSTER],
                      .submit_time = strtol(row->cells[COLUMN_SUBMIT], NULL, 10),
                      .restarts = 1};
    char first[PATH_MAX], own[PATH_MAX];
    json_t *records =
        journal_folder(first, root, &job, error) < 0 ? NULL : journal_read(first, error);
    bool requeued = has_digest;
    for (size_t i = 0; i < json_array_size(records); i++)
        requeued |= json_figure_at(json_array_get(records, i), "allocation.restart_count") > 0;
    job.restarts = 0;
    if (!records || requeued || journal_folder(own, root, &job, error) < 0 ||
        text_equal(first, own))
        return records;
    json_decref(records);
    return journal_read(own, error);
}

int search_begin(struct search *search, const char *job, struct error *error)
{
    if (accounting_check_job(job, error) < 0 || journal_root(search->root, error) < 0)
        return -1;
    return (search->found = json_array()) ? 0 : fail_memory(error);
}

json_t *search_conclude(struct search *search, int status, const char *job, struct error *error)
{
    if (status == 0 && json_array_size(search->found))
        return search->found;
    if (status == 0)
        refuse(error, "job %s has no records in %s; check the id and DLBENCH_JOURNAL_DIR", job,
               search->root);
    json_decref(search->found);
    return NULL;
}
