#include "runner/record/search.h"

#include "runner/record/journal.h"
#include "spank/util/text.h"

#include <stdlib.h>

/* A requeued job's folder is older than its last submit time; so is that of another job that once
 * had its id. The comment or a restart count tells them apart. */
int search_row(const char *root, const struct job_row *row, bool has_comment,
               struct measurements *records, struct error *error)
{
    struct job job = {.id = strtol(row->cells[COLUMN_RAW_JOB], NULL, 10),
                      .cluster = row->cells[COLUMN_CLUSTER],
                      .submit_time = strtol(row->cells[COLUMN_SUBMIT], NULL, 10),
                      .restarts = 1};
    char first[PATH_MAX], own[PATH_MAX];
    if (journal_folder(first, root, &job, error) < 0 || journal_read(first, records, error) < 0)
        return -1;
    bool requeued = has_comment;
    for (size_t i = 0; i < records->count; i++)
        requeued |= records->items[i]->restart_count > 0;
    job.restarts = 0;
    if (requeued || journal_folder(own, root, &job, error) < 0 || text_equal(first, own))
        return 0;
    measurements_release(records);
    return journal_read(own, records, error);
}

int search_begin(char *root, const char *job, struct error *error)
{
    return accounting_check_job(job, error) < 0 ? -1 : journal_root(root, error);
}

int search_refuse_empty(const char *root, const char *job, struct error *error)
{
    return refuse(error, "job %s has no records in %s; check the id and DLBENCH_JOURNAL_DIR", job,
                  root);
}
