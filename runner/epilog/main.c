/* dlbench-epilog: moves an ended job's notices from this node's spool folder to its AdminComment.
 * The database hears of the end some time after the epilog starts, and the node must not wait for
 * that, so the work goes on in the background. */
#include "runner/epilog/database.h"
#include "runner/formats/output.h"
#include "runner/record/admin_comment.h"
#include "runner/record/journal_root.h"
#include "spank/placement/notice.h"
#include "spank/placement/settings.h"
#include "spank/util/clock.h"
#include "spank/util/file.h"
#include "spank/util/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The pauses double, so it gives up after twice this time. */
static const double first_pause = 1, longest_pause = 2048;
/* Few, because a refusal may be for good, and under --wait the node waits for them. */
enum { MOST_WRITES = 3 };

struct ended_job {
    const char *cluster;
    uint32_t id;
    char *notices;
};

enum outcome { RECORDED, NOT_STORED_YET, WRITE_FAILED, CANNOT_RECORD };

static enum outcome write_and_check(const struct ended_job *job, const struct stored_job *stored,
                                    const char *text, struct error *error)
{
    struct stored_job check = {0};
    enum outcome outcome = RECORDED;
    if (database_set_admin_comment(job->cluster, job->id, stored, text, error) < 0 ||
        database_read(job->cluster, job->id, &check, error) < 0) {
        outcome = WRITE_FAILED;
    } else if (!text_equal(check.admin_comment, text)) {
        fail(error, "AdminComment is not as it was written; if another tool writes it after the "
                    "job, raise epilog_delay");
        outcome = CANNOT_RECORD;
    }
    stored_job_release(&check);
    return outcome;
}

static enum outcome try_to_record(const struct ended_job *job, struct error *error)
{
    struct stored_job stored;
    enum outcome outcome = RECORDED;
    char *joined = NULL;
    if (database_read(job->cluster, job->id, &stored, error) < 0) {
        outcome = NOT_STORED_YET;
    } else if (!stored.complete) {
        fail(error, "the database does not have the job's start and end");
        outcome = NOT_STORED_YET;
    } else {
        joined = admin_comment_join(stored.admin_comment, job->notices, stored.comment, error);
        if (!joined)
            outcome = CANNOT_RECORD;
        else if (!text_equal(joined, stored.admin_comment))
            outcome = write_and_check(job, &stored, joined, error);
    }
    free(joined);
    stored_job_release(&stored);
    return outcome;
}

/* Jobs that end together ask again at different times. */
static void pause_for(const struct ended_job *job, double seconds)
{
    clock_sleep(seconds * (1 + job->id % 16 / 64.0));
}

/* A requeued job has not ended; the epilog of its next run records it. */
static int record(const struct ended_job *job, size_t delay, struct error *error)
{
    double pause = first_pause;
    int writes = 1;
    clock_sleep((double)delay);
    for (;;) {
        enum outcome outcome = try_to_record(job, error);
        if (outcome == NOT_STORED_YET && pause <= longest_pause) {
            pause_for(job, pause);
            pause *= 2;
        } else if (outcome == WRITE_FAILED && writes < MOST_WRITES) {
            pause_for(job, writes * first_pause);
            writes++;
        } else {
            return outcome == RECORDED ? 0 : -1;
        }
    }
}

/* Without a file, the job's first step ran on another node, or the site does not record it. */
static int take_notices(const char *spool, struct ended_job *job, struct error *error)
{
    char path[PATH_MAX];
    if (!text_format(path, sizeof path, "%s/%u", spool, job->id) || !file_exists(path))
        return 0;
    if (!(job->notices = file_read(path, (size_t)16 * SPOOL_FILE_BYTES, NULL, error)))
        return -1;
    if (unlink(path) == 0)
        return 1;
    return errno == ENOENT ? 0 : fail(error, "cannot remove %s: %s", path, strerror(errno));
}

static int run(const struct settings *settings, bool in_background, struct error *error)
{
    struct ended_job job = {.cluster = getenv("SLURM_CLUSTER_NAME")};
    const char *id = getenv("SLURM_JOB_ID");
    size_t number;
    if (!job.cluster || !id || text_to_count(id, 1, UINT32_MAX, &number, error) < 0)
        return refuse(error,
                      "SLURM_JOB_ID or SLURM_CLUSTER_NAME is not set; run this as Slurm's Epilog");
    job.id = (uint32_t)number;
    int status = take_notices(settings_spool_dir(settings), &job, error);
    if (status > 0 && in_background && daemon(0, 0) < 0)
        status = fail(error, "cannot go into the background: %s", strerror(errno));
    if (status > 0)
        status = record(&job, settings->epilog_delay, error);
    free(job.notices);
    return status < 0 ? fail_within(error, "job %u", job.id) : 0;
}

int main(int count, char **words)
{
    struct settings settings;
    struct error error, ignored;
    char path[PATH_MAX];
    if (count > 2 || (count == 2 && !text_equal(words[1], "--wait"))) {
        (void)fputs("usage, from Slurm's Epilog: dlbench-epilog [--wait]\n", stderr);
        return 2;
    }
    /* The plugin logs a faulty line, and the spool folder may still be known. */
    (void)settings_read(journal_settings_path(), NULL, &settings, &ignored);
    if (run(&settings, count == 1, &error) == 0)
        return 0;
    (void)fprintf(stderr, "dlbench-epilog: %s\n", error.text);
    if (file_join(path, settings_spool_dir(&settings), SPOOL_FAULT, &ignored) == 0)
        (void)output_text(path, error.text, &ignored);
    return 1;
}
