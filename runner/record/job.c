#include "runner/record/job.h"

#include "runner/record/command.h"
#include "runner/record/record.h"
#include "spank/placement/handover.h"
#include "spank/util/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static long to_number(const char *text)
{
    struct error ignored;
    size_t number;
    return text && text_to_count(text, 0, LONG_MAX, &number, &ignored) == 0 ? (long)number : -1;
}

static long number(const char *name)
{
    return to_number(variable(name));
}

const char *job_handed_over(const char *name)
{
    const char *job = variable("SLURM_JOB_ID"), *step = variable("SLURM_STEP_ID");
    char stamp[96];
    text_format(stamp, sizeof stamp, HANDOVER_STEP_FORMAT, job ? job : "",
                step ? step : HANDOVER_NO_STEP);
    return text_equal(variable(HANDOVER_STEP), stamp) ? variable(name) : NULL;
}

/* Slurm writes the tasks on each node as "2(x3),1". */
static size_t tasks_on_node(const char *list, long node)
{
    while (list && node >= 0) {
        char *end;
        size_t tasks = strtoul(list, &end, 10);
        node -= text_starts_with(end, "(x") ? strtol(end + 2, NULL, 10) : 1;
        if (node < 0)
            return tasks ? tasks : 1;
        list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
    }
    return 1;
}

static void read_step(struct job *job)
{
    long tasks = number("SLURM_STEP_NUM_TASKS"), rank = number("SLURM_PROCID");
    job->step = variable("SLURM_STEP_ID");
    job->nodes = variable("SLURM_STEP_NODELIST");
    job->node_count = number("SLURM_STEP_NUM_NODES");
    if (tasks < 1 || tasks > 1 << 20 || rank < 0 || rank >= tasks)
        return;
    job->tasks = (size_t)tasks;
    job->rank = (size_t)rank;
    job->local_tasks = tasks_on_node(variable("SLURM_STEP_TASKS_PER_NODE"), number("SLURM_NODEID"));
    job->local_rank = (size_t)labs(number("SLURM_LOCALID")) % job->local_tasks;
}

void job_from_environment(struct job *job)
{
    *job = (struct job){.id = -1,
                        .leader_id = number("SLURM_JOB_ID"),
                        .array_id = -1,
                        .array_index = -1,
                        .restarts = -1,
                        .node_count = -1,
                        .cpus_per_task = -1,
                        .memory_mb = -1,
                        .tasks = 1,
                        .local_tasks = 1,
                        .submit_time = -1,
                        .cpus = -1,
                        .exclusive = -1};
    if (job->leader_id < 0)
        return;
    long own = to_number(job_handed_over(HANDOVER_JOB));
    job->id = own < 0 ? job->leader_id : own;
    job->array_id = number("SLURM_ARRAY_JOB_ID");
    job->array_index = number("SLURM_ARRAY_TASK_ID");
    job->restarts = variable("SLURM_RESTART_COUNT") ? number("SLURM_RESTART_COUNT") : 0;
    job->cluster = variable("SLURM_CLUSTER_NAME");
    job->partition = variable("SLURM_JOB_PARTITION");
    if (!job->partition)
        job->partition = variable("SLURM_JOB_PARTITION_HET_GROUP_0");
    job->node = variable("SLURMD_NODENAME");
    job->cpus_per_task = number("SLURM_CPUS_PER_TASK");
    job->memory_mb = number("SLURM_MEM_PER_NODE");
    if (number("SLURM_MEM_PER_CPU") > 0 && number("SLURM_CPUS_ON_NODE") > 0)
        job->memory_mb = number("SLURM_MEM_PER_CPU") * number("SLURM_CPUS_ON_NODE");

    /* Slurm numbers its special steps, such as salloc's shell, from the top of 32 bits. */
    long step = number("SLURM_STEP_ID");
    if (step >= 0 && step < 0xfffffff0) {
        read_step(job);
    } else if (job->node) {
        job->step = step < 0 ? HANDOVER_NO_STEP : "interactive";
        job->nodes = job->node;
        job->node_count = 1;
    }
}

/* `row` is what follows the job's id: name, submit time, sharing, CPUs and comment. */
static int parse_row(struct job *job, char *row, char **comment, struct error *error)
{
    const char *name = strsep(&row, "|"), *submitted = strsep(&row, "|");
    const char *sharing = strsep(&row, "|"), *cpus = strsep(&row, "|");
    if (!row || to_number(submitted) < 0)
        return fail(error, "squeue: cannot read its answer about job %ld", job->id);
    text_format(job->name, sizeof job->name, "%s", name);
    job->submit_time = to_number(submitted);
    job->exclusive = text_equal(sharing, "NO");
    job->cpus = to_number(cpus);
    if (comment && !(*comment = strdup(text_equal(row, "(null)") ? "" : row)))
        return fail_memory(error);
    return 0;
}

int job_query(struct job *job, char **comment, struct error *error)
{
    /* squeue also lists a job's siblings, and comments hold any text, so rows get a random mark. */
    char mark[RECORD_ID_BYTES], format[128], wanted[64], start[96];
    if (record_new_id(mark, error) < 0)
        return -1;
    text_format(format, sizeof format, "--format=<%s%%A|%%i|%%V|%%h|%%C|%%k>%s", mark, mark);
    text_format(start, sizeof start, "<%s%ld|", mark, job->id);
    text_format(wanted, sizeof wanted, "--jobs=%ld", job->id);
    char *output =
        command_run(WORDS("squeue", "--noheader", "--all", "--states=all", wanted, format),
                    COMMAND_SECONDS, error);
    if (!output)
        return -1;
    char *row = strstr(output, start), *end = row ? strstr(row + strlen(start), mark) : NULL;
    int status;
    if (end) {
        end[-1] = '\0';
        status = parse_row(job, row + strlen(start), comment, error);
    } else {
        status = fail(error, "squeue does not list job %ld", job->id);
    }
    free(output);
    return status;
}

int job_set_comment(const struct job *job, const char *comment, struct error *error)
{
    char *target = text_create("JobId=%s", job->name), *value = text_create("Comment=%s", comment);
    char *output = NULL;
    if (target && value)
        output = command_run(WORDS("scontrol", "update", target, value), COMMAND_SECONDS, error);
    else
        fail_memory(error);
    int status = output ? 0 : -1;
    free(target);
    free(value);
    free(output);
    return status;
}

void job_describe(const struct job *job, struct measurement *measurement)
{
    measurement->cluster = measurement_keep(measurement, job->cluster);
    measurement->job_id = known_count(job->id);
    measurement->step_id = measurement_keep(measurement, job->step);
    measurement->array_job_id = known_count(job->array_id);
    measurement->array_index = known_count(job->array_index);
    measurement->restart_count = known_count(job->restarts);
    measurement->submit_time = known_count(job->submit_time);
    measurement->partition = measurement_keep(measurement, job->partition);
    measurement->nodes = measurement_keep(measurement, job->nodes);
    measurement->node_count = known_count(job->node_count);
    measurement->node = measurement_keep(measurement, job->node);
    measurement->tasks = (double)job->tasks;
    measurement->job_cpus = known_count(job->cpus);
    measurement->cpus_per_task = known_count(job->cpus_per_task);
    measurement->memory_mb = known_count(job->memory_mb > 0 ? job->memory_mb : -1);
    measurement->exclusive = job->exclusive < 0 ? FLAG_UNKNOWN : flag_of(job->exclusive);
}
