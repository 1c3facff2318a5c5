/* Started by the plugin, as the user, to record the placement of a program that is not ours. */
#include "runner/cli/commands.h"

#include "runner/measure/observe/platform.h"
#include "runner/measure/task_placement.h"
#include "runner/record/journal.h"
#include "runner/record/publish.h"
#include "runner/record/record.h"
#include "spank/placement/handover.h"
#include "spank/placement/policy.h"

#include <stdlib.h>

/* What the program's libraries will use: the user's own count if it stands, or else the plan's. */
static long count_threads(const struct request *request)
{
    const char *text = getenv("OMP_NUM_THREADS");
    if (!text && request->policy->deal)
        text = job_handed_over(HANDOVER_TASK_THREADS);
    long threads = text ? strtol(text, NULL, 10) : 0;
    return threads > 0 && threads <= BITMAP_LIMIT ? threads : -1;
}

static int describe_placement(const struct options *options, const struct job *job,
                              struct measurement *record, struct error *error)
{
    struct request request;
    if (task_placement_handed_request(&request, error) < 0)
        return -1;
    hwloc_bitmap_t cpus = bitmap_parse(options->announce.cpus ? options->announce.cpus : "", error);
    if (!cpus)
        return -1;
    record->how = request.policy ? "applied" : "observed";
    request_complete(&request);
    long threads = count_threads(&request);
    task_placement_describe_request(&request, "plugin", record);
    record->planned_cpus = options->announce.cpus;
    record->planned_nodes = measurement_keep(record, options->announce.nodes);
    record->threads = known_count(threads);
    record->memory_policy = job_handed_over(HANDOVER_MEMORY);
    record->oversubscribed = flag_of((size_t)labs(threads) * job->local_tasks > bitmap_count(cpus));
    hwloc_bitmap_free(cpus);
    return 0;
}

static int announce(const struct options *options, struct measurement *record, struct error *error)
{
    struct job job;
    char root[PATH_MAX];
    job_from_environment(&job);
    job.id = (long)options->announce.job;
    if (describe_placement(options, &job, record, error) < 0 || journal_root(root, error) < 0 ||
        job_query(&job, NULL, error) < 0)
        return -1;
    job_describe(&job, record);
    platform_describe_cpu(record);
    return publish_placement(&job, root, record, options->announce.once, error);
}

int command_announce(struct options *options, struct operands operands, struct error *error)
{
    (void)operands;
    struct measurement *record =
        record_begin(SCOPE_PLACEMENT, job_handed_over(HANDOVER_TAG), error);
    int status = record ? announce(options, record, error) : -1;
    measurement_destroy(record);
    return status;
}
