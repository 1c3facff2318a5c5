/* The end-to-end check: one tiny job, followed from srun to sacct. */
#include "runner/site/checkup.h"

#include "runner/record/accounting.h"
#include "runner/record/command.h"
#include "runner/record/comment.h"
#include "runner/record/job.h"
#include "runner/record/record.h"
#include "spank/util/clock.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { JOB_SECONDS = 300, SACCT_SECONDS = 20 };

static struct measurement *run_job(const struct checkup_options *options, struct error *error)
{
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        text_format(program, sizeof program, "dlbench");
    const char *words[24] = {"srun",
                             "--ntasks=1",
                             "--time=2",
                             "--immediate=120",
                             "--job-name=dlbench-doctor",
                             "--dlbench-placement=compact",
                             "--dlbench-threads=1",
                             "--dlbench-tag=doctor"};
    const char *const rest[][2] = {{"--partition", options->partition},
                                   {"--account", options->account},
                                   {program, "run"},
                                   {"--size=small", "--json"},
                                   {"--duration=0.05", "--repeats=1"}};
    for (size_t i = 0, used = 8; i < COUNT_OF(rest); i++) {
        if (rest[i][1]) {
            words[used++] = rest[i][0];
            words[used++] = rest[i][1];
        }
    }
    char *output = command_run(words, JOB_SECONDS, error);
    const char *start = output ? strstr(output, "{\"schema\"") : NULL;
    struct measurement *record = NULL;
    if (start)
        (void)record_read(start, strcspn(start, "\n"), "the job's output", 1, &record, error);
    if (output && !record)
        fail(error, "the job printed no record");
    free(output);
    return record;
}

static int look_for_measurement(void *context, const struct job_row *row, struct error *error)
{
    struct comment comment;
    int status = comment_parse(row->cells[COLUMN_COMMENT], &comment, error);
    *(bool *)context |= comment_measurements(&comment) > 0;
    comment_release(&comment);
    return status;
}

static void check_comment(json_t **findings, long id)
{
    struct job job = {.id = id};
    struct error error;
    char *comment = NULL;
    bool written = job_query(&job, &comment, &error) == 0 && strstr(comment, "resnet50@");
    checkup_report(findings, "comment", written ? VERDICT_OK : VERDICT_FAIL,
                   "let users run squeue and scontrol update on compute nodes",
                   "job %ld's comment %s", id,
                   written ? "has the measurement" : "lacks the measurement");
    free(comment);
}

static void check_sacct(json_t **findings, long id)
{
    struct error error = {0};
    char job[32];
    bool stored = false;
    text_format(job, sizeof job, "%ld", id);
    for (double deadline = clock_steady() + SACCT_SECONDS;
         accounting_query_job(job, NULL, look_for_measurement, &stored, &error) == 0 && !stored &&
         clock_steady() < deadline;)
        clock_sleep(0.5);
    checkup_report(findings, "sacct", stored ? VERDICT_OK : VERDICT_FAIL,
                   "check slurmdbd, and AccountingStoreFlags=job_comment",
                   "sacct %s job %ld's measurement", stored ? "shows" : "does not show", id);
}

void checkup_submit(json_t **findings, const struct checkup_options *options)
{
    struct error error;
    struct measurement *record = run_job(options, &error);
    if (!record) {
        checkup_report(
            findings, "job", VERDICT_FAIL,
            "mend the faults above; dlbench must be at this path on the nodes, and the job "
            "may need --partition or --account",
            "%s", error.text);
        return;
    }
    long id = record->job_id > 0 ? (long)record->job_id : -1;
    bool placed = text_equal(record->placed_by, "plugin");
    bool bound =
        record->valid == FLAG_YES && text_equal(record->planned_cpus, record->observed_cpus);
    checkup_report(findings, "job", placed ? VERDICT_OK : VERDICT_FAIL,
                   "install the plugin and its plugstack line on that node, and see slurmd's log",
                   "the plugin %s job %ld on %s", placed ? "placed" : "did not place", id,
                   record->node);
    checkup_report(findings, "binding", bound ? VERDICT_OK : VERDICT_FAIL,
                   "look for a TaskProlog or a daemon that rebinds tasks",
                   "planned on CPU %s, observed on %s", record->planned_cpus,
                   record->observed_cpus);
    check_comment(findings, id);
    check_sacct(findings, id);
    measurement_destroy(record);
}
