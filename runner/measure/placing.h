/* This task's placement: taken over from the plugin, or planned and applied by the runner. */
#ifndef DLBENCH_PLACING_H
#define DLBENCH_PLACING_H

#include "runner/record/job.h"
#include "spank/placement/plan.h"

struct placing {
    struct topology *topology;
    struct plan *plan;
    const struct task_plan *task; /* in the plan */
    bool by_plugin;
    const char *departed_from; /* the plugin's CPUs, if the task no longer has just those */
    size_t cores_given;        /* before the runner's own options narrowed them */
};

/* `own` are the runner's options, which refine the plugin's placement. */
struct placing *placing_create(const struct request *own, const struct job *job,
                               struct error *error);
void placing_destroy(struct placing *placing);
/* Sets a record's "placement", without "observed", and adds the warnings that it deserves. */
int placing_record(const struct placing *placing, const struct job *job, json_t *record,
                   struct error *error);

/* The request that the plugin handed over; empty if there is none. */
int placing_handed_request(struct request *request, struct error *error);
/* A record's "placement.requested". */
json_t *placing_describe_request(const struct request *request, const char *by);
json_t *json_bitmap(hwloc_const_bitmap_t set);
/* The same, and frees the set; NULL stands for a failed allocation. */
json_t *json_take_bitmap(hwloc_bitmap_t set);

#endif
