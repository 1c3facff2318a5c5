/* Started by the plugin, as the user, to record the placement of a program that is not ours. */
#include "runner/cli/commands.h"

#include "runner/measure/placing.h"
#include "runner/measure/platform.h"
#include "runner/record/journal.h"
#include "runner/record/publish.h"
#include "runner/record/record.h"
#include "spank/placement/handover.h"
#include "spank/placement/policy.h"

#include <stdlib.h>

struct announcement {
    size_t job;
    const char *cpus, *nodes; /* of the step's tasks on its first node */
    bool once;
};

/* What the program's libraries will use: the user's own count if it stands, or else the plan's. */
static long count_threads(const struct request *request)
{
    const char *text = getenv("OMP_NUM_THREADS");
    if (!text && request->policy->deal)
        text = job_handed_over(HANDOVER_TASK_THREADS);
    long threads = text ? strtol(text, NULL, 10) : 0;
    return threads > 0 && threads <= BITMAP_LIMIT ? threads : -1;
}

static json_t *describe_placement(const struct announcement *announcement, const struct job *job,
                                  struct error *error)
{
    struct request request;
    hwloc_bitmap_t cpus = placing_handed_request(&request, error) < 0
                              ? NULL
                              : bitmap_parse(announcement->cpus, error);
    if (!cpus)
        return NULL;
    const char *how = request.policy ? "applied" : "observed";
    request_complete(&request);
    long threads = count_threads(&request);
    bool crowded = (size_t)labs(threads) * job->local_tasks > bitmap_count(cpus);
    hwloc_bitmap_free(cpus);
    json_t *placement = json_pack(
        "{ss so s{ss so so so} sn sb}", "how", how, "requested",
        placing_describe_request(&request, "plugin"), "planned", "cpus", announcement->cpus,
        "numa_nodes", json_text(*announcement->nodes ? announcement->nodes : NULL), "threads",
        json_count(threads), "memory_policy", json_text(job_handed_over(HANDOVER_MEMORY)),
        "observed", "oversubscribed", crowded);
    if (!placement)
        fail_memory(error);
    return placement;
}

static int announce(const struct announcement *announcement, json_t *record, struct error *error)
{
    struct job job;
    char root[PATH_MAX];
    job_from_environment(&job);
    job.id = (long)announcement->job;
    json_t *placement = describe_placement(announcement, &job, error);
    if (!placement || json_put(record, "placement", placement, error) < 0 ||
        journal_root(root, error) < 0 || job_query(&job, NULL, error) < 0 ||
        json_put(record, "allocation", job_describe(&job), error) < 0 ||
        json_put(record, "platform", platform_describe_cpu(), error) < 0)
        return -1;
    return publish_placement(&job, root, record, announcement->once, error);
}

int command_announce(int count, char **words, struct error *error)
{
    struct announcement announcement = {.cpus = "", .nodes = ""};
    const struct choice choices[] = {
        {"job", "ID", "The job's own id", take_count, &announcement.job, 1, UINT32_MAX},
        CHOICE("cpus", "LIST", "The step's CPUs on this node", take_text, &announcement.cpus),
        CHOICE("nodes", "LIST", "Its NUMA nodes", take_text, &announcement.nodes),
        CHOICE("once", NULL, "Do nothing if the job has a record", take_switch, &announcement.once),
        {0},
    };
    const struct usage usage = {.summary = "Record a placement. Only the plugin runs this.",
                                .example = "dlbench announce --job 4711 --cpus 0-7 --nodes 0",
                                .choices = choices};
    if (options_parse(&usage, count, words, error) < 0)
        return -1;
    json_t *record = record_create(SCOPE_PLACEMENT, job_handed_over(HANDOVER_TAG), error);
    int status = record ? announce(&announcement, record, error) : -1;
    json_decref(record);
    return status;
}
