#include "runner/measure/placing.h"

#include "runner/record/record.h"
#include "spank/placement/apply.h"
#include "spank/placement/handover.h"
#include "spank/placement/policy.h"
#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>

json_t *json_bitmap(hwloc_const_bitmap_t set)
{
    return json_take_text(bitmap_list(set));
}

json_t *json_take_bitmap(hwloc_bitmap_t set)
{
    json_t *list = set ? json_bitmap(set) : NULL;
    hwloc_bitmap_free(set);
    return list;
}

int placing_handed_request(struct request *request, struct error *error)
{
    static const char *const names[REQUEST_KEY_COUNT] = {HANDOVER_REQUEST};
    *request = (struct request){0};
    for (size_t i = 0; i < REQUEST_KEY_COUNT; i++) {
        const char *value = job_handed_over(names[i]);
        if (value && request_set(request, request_keys[i], value, error) < 0)
            return fail_within(error, "%s", names[i]);
    }
    return 0;
}

/* Makes the plan say what the plugin did about memory. */
static int adopt_memory(struct plan *plan, struct error *error)
{
    const char *policy = job_handed_over(HANDOVER_MEMORY), *list = job_handed_over(HANDOVER_NODES);
    const char *notes = job_handed_over(HANDOVER_NOTES);
    struct request applied = {0};
    if (!policy || !list)
        return 0;
    hwloc_bitmap_t nodes =
        request_set(&applied, "numa", policy, error) < 0 ? NULL : bitmap_parse(list, error);
    if (!nodes)
        return fail_within(error, HANDOVER_MEMORY " and " HANDOVER_NODES);
    hwloc_bitmap_free(plan->tasks[0].nodes);
    plan->tasks[0].nodes = nodes;
    plan->memory = applied.memory;
    text_format(plan->notes, sizeof plan->notes, "%s", notes ? notes : "");
    return 0;
}

/* The mask is already exactly the threads' CPUs; what remains is to give each thread one. */
static int adopt(struct placing *placing, const struct request *handed,
                 const struct plan_scope *scope, struct error *error)
{
    struct request kept = {.policy = &policy_none, .smt = handed->smt};
    const char *threads = job_handed_over(HANDOVER_TASK_THREADS);
    if (threads && request_set(&kept, "threads", threads, error) < 0)
        return fail_within(error, HANDOVER_TASK_THREADS);
    if (!(placing->plan = plan_create(&kept, scope, error)))
        return -1;
    placing->plan->request = *handed;
    placing->task = &placing->plan->tasks[0];
    return adopt_memory(placing->plan, error);
}

/* Whether Slurm gave all of this node's tasks one and the same mask. */
static bool shares_mask(const struct job *job)
{
    const char *masks = getenv("SLURM_CPU_BIND_LIST");
    return job->local_tasks > 1 && (!masks || !strchr(masks, ','));
}

static int place(struct placing *placing, struct request *request, struct plan_scope scope,
                 const struct job *job, struct error *error)
{
    size_t index = 0;
    request_complete(request);
    if (request->policy->deal && !placing->by_plugin && shares_mask(job)) {
        scope.tasks = job->local_tasks;
        index = job->local_rank;
    }
    if (!(placing->plan = plan_create(request, &scope, error))) {
        if (error->kind == ERROR_SHORTAGE)
            error_append(error,
                         job->id < 0 ? "; ask for fewer, or under Slurm add -c %zu to srun"
                                     : "; add -c %zu to srun, or ask for fewer threads",
                         plan_cpus_needed(request, placing->topology));
        return -1;
    }
    placing->task = &placing->plan->tasks[index];
    return plan_apply(placing->plan, index, error);
}

static int settle(struct placing *placing, const struct request *own,
                  const struct plan_scope *scope, const struct job *job, struct error *error)
{
    struct request handed, request = *own;
    if (placing_handed_request(&handed, error) < 0)
        return -1;
    placing->cores_given = topology_cores_in(placing->topology, scope->cpus);
    placing->by_plugin = handed.policy && handed.policy->deal;
    const char *planned = placing->by_plugin ? job_handed_over(HANDOVER_CPUS) : NULL;
    char *mask = bitmap_list(scope->cpus);
    if (!mask)
        return fail_memory(error);
    placing->departed_from = text_equal(planned, mask) ? NULL : planned;
    free(mask);
    if (handed.policy && request_is_empty(own))
        return adopt(placing, &handed, scope, error);
    request_inherit(&request, &handed);
    return place(placing, &request, *scope, job, error);
}

struct placing *placing_create(const struct request *own, const struct job *job,
                               struct error *error)
{
    struct placing *placing = calloc(1, sizeof *placing);
    hwloc_bitmap_t mask = NULL, nodes = NULL;
    int status = -1;
    if (!placing)
        fail_memory(error);
    else if ((placing->topology =
                  topology_create(NULL, *own->near || job_handed_over(HANDOVER_NEAR), error)) &&
             (mask = affinity_get(0, error)) &&
             (nodes = mempolicy_allowed_nodes(placing->topology, error)))
        status = settle(placing, own, &(struct plan_scope){placing->topology, mask, nodes, 1}, job,
                        error);
    hwloc_bitmap_free(mask);
    hwloc_bitmap_free(nodes);
    if (status == 0)
        return placing;
    placing_destroy(placing);
    return NULL;
}

void placing_destroy(struct placing *placing)
{
    if (!placing)
        return;
    plan_destroy(placing->plan);
    topology_destroy(placing->topology);
    free(placing);
}

json_t *placing_describe_request(const struct request *request, const char *by)
{
    char numa[REQUEST_VALUE_BYTES];
    size_t threads = request_threads(request);
    request_get(request, "numa", numa);
    return json_pack("{ss so so ss sb so ss}", "policy", request->policy->name, "numa",
                     json_text(*numa ? numa : NULL), "threads",
                     threads ? json_count((long long)threads) : json_text("auto"), "smt",
                     request->smt == TOGGLE_ON ? "on" : "off", "pin", request->pin == TOGGLE_ON,
                     "near", json_known(request->near), "by", by);
}

static int advise(const struct placing *placing, const struct job *job, json_t *record,
                  struct error *error)
{
    const struct topology *topology = placing->topology;
    size_t per_core = topology_threads_per_core(topology), cpus = placing->cores_given * per_core;
    if (job->id < 0 || request_threads(&placing->plan->request))
        return 0;
    if (job->cpus_per_task > (long)cpus)
        return record_warn(record, error,
                           "the job asked for %ld CPUs per task, but this task has %zu; srun does "
                           "not always inherit -c, so add -c %ld to srun",
                           job->cpus_per_task, cpus, job->cpus_per_task);
    if (placing->cores_given > 1 || topology->core_count == 1 || job->tasks > 1)
        return 0;
    return record_warn(record, error,
                       "this step has one core of the node's %zu; for more, add -c N to srun "
                       "(-c %zu for all)",
                       topology->core_count, topology->core_count * per_core);
}

int placing_record(const struct placing *placing, const struct job *job, json_t *record,
                   struct error *error)
{
    const struct plan *plan = placing->plan;
    const struct task_plan *task = placing->task;
    json_t *placement = json_pack(
        "{so s{so so sI ss} sn sb so}", "requested",
        placing_describe_request(&plan->request, placing->by_plugin ? "plugin" : "runner"),
        "planned", "cpus", json_bitmap(task->cpus), "numa_nodes", json_bitmap(task->nodes),
        "threads", (json_int_t)task->threads, "memory_policy", memory_policy_name(plan->memory),
        "observed", "oversubscribed", false, "departed_from", json_text(placing->departed_from));
    if (json_put(record, "placement", placement, error) < 0)
        return -1;
    char note[PLAN_NOTES_BYTES];
    for (size_t i = 0; plan_note_at(plan, i, note); i++)
        if (record_warn(record, error, "%s", note) < 0)
            return -1;
    if (placing->departed_from &&
        record_invalidate(record, error,
                          "the plugin placed this task on CPUs %s, but something such as taskset "
                          "has since moved it",
                          placing->departed_from) < 0)
        return -1;
    if (job->id >= 0 && !job->node && getenv("SLURM_JOB_NODELIST") &&
        record_invalidate(record, error, "this ran outside the job's nodes; start it with srun") <
            0)
        return -1;
    return advise(placing, job, record, error);
}
