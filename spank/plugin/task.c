#include "spank/plugin/task.h"

#include "spank/placement/apply.h"
#include "spank/placement/policy.h"
#include "spank/plugin/announce.h"
#include "spank/plugin/environment.h"
#include "spank/plugin/launch.h"
#include "spank/plugin/step.h"
#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>

struct task {
    spank_t spank;
    const struct site *site;
    const struct topology *topology;
    struct step step;
    hwloc_bitmap_t mask; /* as Slurm bound it */
    hwloc_bitmap_t step_cpus, nodes;
    struct plan *plan;
    size_t index; /* in the plan */
};

static int task_open(struct task *task, struct error *error)
{
    if (step_read(task->spank, &task->step, error) < 0 || !(task->mask = affinity_get(0, error)) ||
        !(task->step_cpus = step_cpus(task->spank, task->topology, task->mask, error)) ||
        !(task->nodes = mempolicy_allowed_nodes(task->topology, error)))
        return -1;
    return 0;
}

static void task_close(struct task *task)
{
    hwloc_bitmap_free(task->mask);
    hwloc_bitmap_free(task->step_cpus);
    hwloc_bitmap_free(task->nodes);
    plan_destroy(task->plan);
}

/* Every task of the node works out the same plan and takes its own part. */
static int make_plan(struct task *task, const struct request *request, struct error *error)
{
    struct plan_scope scope = {task->topology, task->mask, task->nodes, 1};
    bool binds = request->policy->deal != NULL, mapped = !hwloc_bitmap_iszero(task->step_cpus);
    if (binds && mapped) {
        scope.cpus = task->step_cpus;
        scope.tasks = task->step.local_tasks;
        task->index = task->step.local_task;
    }
    if (!(task->plan = plan_create(request, &scope, error))) {
        if (error->kind == ERROR_SHORTAGE)
            error_append(error, "; add -c %zu to srun%s, or ask for fewer threads",
                         plan_cpus_needed(request, task->topology),
                         scope.tasks > 1 ? " without --overcommit" : "");
        return -1;
    }
    if (binds && !mapped)
        plan_note(task->plan, "Slurm's core numbers do not match this node's hardware, so each "
                              "task was placed inside the mask that Slurm gave it");
    return 0;
}

static void report(const struct task *task)
{
    char line[PLAN_NOTES_BYTES], node[256];
    if (!job_options.verbose)
        return;
    environment_get(task->spank, "SLURMD_NODENAME", node, sizeof node);
    plan_describe(task->plan, task->topology, task->index, line, sizeof line);
    slurm_spank_log("dlbench: task %u on %s: %s", task->step.global_task, node, line);
    for (size_t i = 0; task->step.local_task == 0 && plan_note_at(task->plan, i, line); i++)
        slurm_spank_log("dlbench: %s: %s", node, line);
}

/* The CPUs and nodes of all the step's tasks here, as far as task 0 can know them. */
static int gather(const struct task *task, hwloc_bitmap_t cpus, hwloc_bitmap_t nodes)
{
    size_t planned = task->plan ? task->plan->task_count : 0;
    int status = 0;
    for (size_t i = 0; i < planned; i++)
        status |= hwloc_bitmap_or(cpus, cpus, task->plan->tasks[i].cpus) |
                  hwloc_bitmap_or(nodes, nodes, task->plan->tasks[i].nodes);
    if (planned == 0)
        status |= hwloc_bitmap_copy(cpus, task->mask);
    if (task->step.local_tasks > 1 && planned != task->step.local_tasks) {
        status |= hwloc_bitmap_or(cpus, cpus, task->step_cpus);
        hwloc_bitmap_zero(nodes);
    }
    return status;
}

static int announce_step(const struct task *task, bool once, struct error *error)
{
    if (task->step.global_task != 0 || announce_is_needless(task->spank))
        return 0;
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc(), nodes = hwloc_bitmap_alloc();
    char *cpu_list = NULL, *node_list = NULL;
    int status;
    if (cpus && nodes && gather(task, cpus, nodes) == 0 && (cpu_list = bitmap_list(cpus)) &&
        (node_list = bitmap_list(nodes)))
        status =
            announce(task->spank, task->site, task->step.job_id, cpu_list, node_list, once, error);
    else
        status = fail_memory(error);
    free(cpu_list);
    free(node_list);
    hwloc_bitmap_free(cpus);
    hwloc_bitmap_free(nodes);
    return status;
}

static int place(struct task *task, struct error *error)
{
    struct request request;
    if (environment_withdraw(task->spank, error) < 0 || task_open(task, error) < 0 ||
        site_request(task->site, &job_options, &request, error) < 0 ||
        make_plan(task, &request, error) < 0 || plan_apply(task->plan, task->index, error) < 0 ||
        environment_export_threads(task->spank, task->plan, task->index,
                                   job_options.request.threads != 0, error) < 0 ||
        environment_hand_over(task->spank, task->plan, task->index, task->step.job_id,
                              task->site->line.settings_path, error) < 0)
        return -1;
    report(task);
    bool wrapped = false;
    if (job_options.measure &&
        launch_wrapped(task->spank, task->site->line.program, &wrapped, error) < 0)
        return -1;
    if (!wrapped && announce_step(task, false, error) < 0 && job_options.any)
        slurm_spank_log("dlbench: warning: the placement is not recorded: %s", error->text);
    return 0;
}

int task_place(spank_t spank, const struct site *site, const struct topology *topology,
               struct error *error)
{
    struct task task = {.spank = spank, .site = site, .topology = topology};
    int status = place(&task, error);
    /* A job that asked for nothing must not pay for the site's default: it runs as Slurm bound it.
     */
    if (status < 0 && !job_options.any && task.mask && affinity_set(task.mask, error) == 0)
        (void)announce_step(&task, true, error);
    task_close(&task);
    return status;
}

void task_observe(spank_t spank, const struct site *site, const struct topology *topology)
{
    struct task task = {.spank = spank, .site = site, .topology = topology};
    struct error ignored;
    if (task_open(&task, &ignored) == 0)
        (void)announce_step(&task, true, &ignored);
    task_close(&task);
}
