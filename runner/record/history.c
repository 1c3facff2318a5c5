#include "runner/record/history.h"

#include "runner/record/digest.h"
#include "runner/record/journal.h"
#include "runner/record/record.h"
#include "runner/record/search.h"
#include "spank/util/file.h"
#include "spank/util/text.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

static int add_expanded(json_t *found, const struct job_row *row, const struct comment *comment,
                        struct error *error)
{
    const char *id = row->cells[*row->cells[COLUMN_RAW_JOB] ? COLUMN_RAW_JOB : COLUMN_JOB];
    char *end;
    long number = strtol(id, &end, 10) % (1L << 32);
    /* Without the raw id, the parts of an array or a heterogeneous job count up from its own. */
    number += *end ? labs(strtol(end + 1, NULL, 10)) % (1L << 26) : 0;
    for (size_t i = 0; i < comment->count; i++) {
        json_t *record = digest_expand(&comment->entries[i]);
        if (json_push(found, record, error) < 0 ||
            json_put(record, "allocation.job_id", json_count(number), error) < 0)
            return -1;
    }
    return 0;
}

json_t *history_expand(const struct job_row *row, struct error *error)
{
    struct comment comment;
    json_t *records = json_array();
    if (comment_parse(row->cells[COLUMN_COMMENT], &comment, error) < 0 ||
        add_expanded(records, row, &comment, error) < 0) {
        json_decref(records);
        records = NULL;
    }
    comment_release(&comment);
    return records;
}

static int show_row(void *context, const struct job_row *row, struct error *error)
{
    struct search *search = context;
    struct comment comment;
    json_t *records = NULL;
    int status = comment_parse(row->cells[COLUMN_COMMENT], &comment, error);
    search->jobs++;
    if (status == 0 && !(records = search_row(search, row, comment.present, error)))
        status = -1;
    if (status == 0 && json_array_size(records) == 0 && comment.present)
        warn_user("job %s has no journal here, so this is only what its comment says",
                  row->cells[COLUMN_JOB]);
    if (status == 0 && json_array_size(records) == 0)
        status = add_expanded(search->found, row, &comment, error);
    else if (status == 0 && json_array_extend(search->found, records) < 0)
        status = fail_memory(error);
    json_decref(records);
    comment_release(&comment);
    return status;
}

static int only_cluster(const char *root, long id, char *cluster, struct error *error)
{
    DIR *listing = opendir(root);
    int status = 0;
    for (const struct dirent *entry; status == 0 && listing && (entry = readdir(listing));) {
        char folder[PATH_MAX];
        if (entry->d_name[0] == '.' ||
            journal_id_folder(folder, root, entry->d_name, id, error) < 0 ||
            !file_is_folder(folder))
            continue;
        if (*cluster)
            status = refuse(error, "clusters %s and %s both have a job %ld; add --cluster", cluster,
                            entry->d_name, id);
        text_format(cluster, NAME_MAX + 1, "%s", entry->d_name);
    }
    if (listing)
        closedir(listing);
    return status;
}

/* Without accounting: the latest job that had this id. */
static int read_latest(struct search *search, long id, const char *cluster, struct error *error)
{
    char found[NAME_MAX + 1] = "", id_folder[PATH_MAX], folder[PATH_MAX];
    struct job job = {.id = id, .cluster = cluster ? cluster : found};
    if ((!cluster && only_cluster(search->root, id, found, error) < 0) ||
        journal_id_folder(id_folder, search->root, job.cluster, id, error) < 0)
        return -1;
    job.submit_time = journal_latest(id_folder, LONG_MAX);
    json_t *records =
        journal_folder(folder, search->root, &job, error) < 0 ? NULL : journal_read(folder, error);
    if (!records)
        return -1;
    json_decref(search->found);
    search->found = records;
    return 0;
}

json_t *history_read(const char *job, const char *cluster, struct error *error)
{
    struct search search = {0};
    int status = search_begin(&search, job, error);
    if (status == 0)
        status = accounting_query_job(job, cluster, show_row, &search, error);
    if (search.found && search.jobs == 0 && !strpbrk(job, "_+"))
        status = read_latest(&search, strtol(job, NULL, 10), cluster, error);
    return search_conclude(&search, status, job, error);
}
