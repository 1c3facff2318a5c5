#include "runner/record/history.h"

#include "runner/record/accounting.h"
#include "runner/record/command.h"
#include "runner/record/digest.h"
#include "runner/record/journal.h"
#include "runner/record/record.h"
#include "spank/util/clock.h"
#include "spank/util/file.h"
#include "spank/util/text.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

struct search {
    char root[PATH_MAX];
    bool force;
    size_t jobs; /* that sacct listed */
    json_t *found;
};

/* A requeued job's folder is older than its last submit time; so is that of another job that once
 * had its id. The comment or a restart count tells them apart. */
static json_t *read_row(const char *root, const struct job_row *row, bool has_digest,
                        struct error *error)
{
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
    if (status == 0 && !(records = read_row(search->root, row, comment.present, error)))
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

static int begin(struct search *search, const char *job, struct error *error)
{
    if (accounting_check_job(job, error) < 0 || journal_root(search->root, error) < 0)
        return -1;
    return (search->found = json_array()) ? 0 : fail_memory(error);
}

static json_t *conclude(struct search *search, int status, const char *job, struct error *error)
{
    if (status == 0 && json_array_size(search->found))
        return search->found;
    if (status == 0)
        refuse(error, "job %s has no records in %s; check the id and DLBENCH_JOURNAL_DIR", job,
               search->root);
    json_decref(search->found);
    return NULL;
}

json_t *history_read(const char *job, const char *cluster, struct error *error)
{
    struct search search = {0};
    int status = begin(&search, job, error);
    if (status == 0)
        status = accounting_query_job(job, cluster, show_row, &search, error);
    if (search.found && search.jobs == 0 && !strpbrk(job, "_+"))
        status = read_latest(&search, strtol(job, NULL, 10), cluster, error);
    return conclude(&search, status, job, error);
}

/* sacctmgr turns quotes into backticks, and before 23.02 it lower-cases everything. */
static int check_own_text(const struct comment *comment, struct error *error)
{
    char *version = command_run(WORDS("sacctmgr", "--version"), COMMAND_SECONDS, error);
    if (!version)
        return -1;
    bool folds_case = strtol(version + strcspn(version, "0123456789"), NULL, 10) < 23;
    free(version);
    const char *const parts[] = {comment->before, comment->after};
    for (size_t i = 0; i < 2; i++)
        for (const unsigned char *next = (const unsigned char *)parts[i]; *next; next++)
            if (strchr("\"'\\", *next) || *next > '~' ||
                (folds_case && *next >= 'A' && *next <= 'Z'))
                return refuse(error,
                              "sacctmgr would alter the job's own text from \"%.20s\" on; add "
                              "--force to accept that, or read the records with dlbench show",
                              (const char *)next);
    return 0;
}

static int store(const struct job_row *row, const char *text, struct error *error)
{
    char *job = text_create("JobID=%s", row->cells[COLUMN_RAW_JOB]);
    char *cluster = text_create("Cluster=%s", row->cells[COLUMN_CLUSTER]);
    char *value = text_create("Comment=%s", text), *output = NULL;
    if (job && cluster && value)
        output = command_run(
            WORDS("sacctmgr", "--immediate", "modify", "job", "where", job, cluster, "set", value),
            COMMAND_SECONDS, error);
    else
        fail_memory(error);
    int status = output ? 0 : -1;
    free(job);
    free(cluster);
    free(value);
    free(output);
    return status;
}

/* For some seconds after a short job, the database does not yet know whose it was. */
static int store_patiently(const struct job_row *row, const char *text, struct error *error)
{
    const double patience = 12;
    for (double deadline = clock_steady() + patience; store(row, text, error) < 0; clock_sleep(1))
        if (!strstr(error->text, "denied") || clock_steady() > deadline)
            return -1;
    return 0;
}

static int rewrite(struct search *search, const struct job_row *row, struct comment *comment,
                   const struct comment *digest, struct error *error)
{
    /* Whatever the comment counts beyond this journal came from another one. */
    if (digest_merge(comment, digest, comment_measurements(digest), error) < 0)
        return -1;
    char *text = comment_format(comment, STORED_COMMENT_BYTES, error);
    int status = text ? 0 : -1;
    if (text && !text_equal(text, row->cells[COLUMN_COMMENT]))
        status = !search->force && check_own_text(comment, error) < 0
                     ? -1
                     : store_patiently(row, text, error);
    if (status == 0)
        status = json_push(search->found,
                           json_pack("{so sI so}", "job_id", json_text(row->cells[COLUMN_JOB]),
                                     "measurements", (json_int_t)comment_measurements(comment),
                                     "comment", json_text(text)),
                           error);
    free(text);
    return status;
}

static bool is_over(const char *state)
{
    static const char *const going[] = {"PENDING", "RUNNING", "SUSPENDED", "REQUEUED", "RESIZING"};
    for (size_t i = 0; i < sizeof going / sizeof *going; i++)
        if (text_starts_with(state, going[i]))
            return false;
    return true;
}

static int sync_row(void *context, const struct job_row *row, struct error *error)
{
    struct search *search = context;
    struct comment comment, digest = {0};
    if (!is_over(row->cells[COLUMN_STATE]))
        return refuse(error, "job %s is %s, and its end would overwrite the comment; wait for that",
                      row->cells[COLUMN_JOB], row->cells[COLUMN_STATE]);
    json_t *records = NULL;
    int status = -1;
    if (comment_parse(row->cells[COLUMN_COMMENT], &comment, error) == 0 &&
        (records = read_row(search->root, row, comment.present, error)) &&
        digest_add(&digest, records, error) == 0)
        status = digest.count ? rewrite(search, row, &comment, &digest, error) : 0;
    json_decref(records);
    comment_release(&comment);
    comment_release(&digest);
    return status < 0 ? fail_within(error, "job %s", row->cells[COLUMN_JOB]) : 0;
}

json_t *history_sync(const char *job, const char *cluster, bool force, struct error *error)
{
    struct search search = {.force = force};
    int status = begin(&search, job, error);
    if (status == 0)
        status = accounting_query_job(job, cluster, sync_row, &search, error);
    return conclude(&search, status, job, error);
}
