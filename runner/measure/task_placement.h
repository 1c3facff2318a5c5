/* This task's placement: taken over from the plugin, or planned and applied by the runner. */
#ifndef DLBENCH_TASK_PLACEMENT_H
#define DLBENCH_TASK_PLACEMENT_H

#include "runner/record/job.h"
#include "spank/placement/plan.h"

struct task_placement {
    struct topology *topology;
    struct plan *plan;
    const struct task_plan *task; /* in the plan */
    bool by_plugin;
    const char *departed_from; /* the plugin's CPUs, if the task no longer has just those */
    size_t cores_given;        /* before the runner's own options narrowed them */
};

/* `own` are the runner's options, which refine the plugin's placement. */
struct task_placement *task_placement_create(const struct request *own, const struct job *job,
                                             struct error *error);
void task_placement_destroy(struct task_placement *placement);
/* Sets the requested and the planned placement, and adds the warnings that they deserve. */
void task_placement_describe(const struct task_placement *placement, const struct job *job,
                             struct measurement *measurement);

/* The request that the plugin handed over; empty if there is none. */
int task_placement_handed_request(struct request *request, struct error *error);
/* Sets the requested placement. It was made `by` the plugin or the runner. */
void task_placement_describe_request(const struct request *request, const char *by,
                                     struct measurement *measurement);

json_t *json_bitmap(hwloc_const_bitmap_t set);
/* The same, and frees the set; NULL stands for a failed allocation. */
json_t *json_take_bitmap(hwloc_bitmap_t set);

#endif
