/* The CPU time of planning 256 tasks on a machine of 512 CPUs, with each policy. */
#include "spank/placement/plan.h"
#include "spank/util/numbers.h"

#include <stdio.h>
#include <time.h>

enum { ROUNDS = 50, TASKS = 256 };

static int time_policy(const char *policy, const struct plan_scope *scope, struct error *error)
{
    struct request request = {.smt = TOGGLE_ON};
    if (request_set(&request, "placement", policy, error) < 0)
        return -1;
    clock_t start = clock();
    for (int round = 0; round < ROUNDS; round++) {
        struct plan *plan = plan_create(&request, scope, error);
        if (!plan)
            return -1;
        plan_destroy(plan);
    }
    printf("planning %d tasks on 512 CPUs, %-8s %.2f ms\n", TASKS, policy,
           1e3 * (double)(clock() - start) / CLOCKS_PER_SEC / ROUNDS);
    return 0;
}

int main(void)
{
    static const char *const policies[] = {"compact", "scatter", "socket", "numa", "l3"};
    struct error error;
    struct topology *topology = topology_create("pack:2 numa:4 l3:4 core:8 pu:2", false, &error);
    int status = topology ? 0 : -1;
    for (size_t i = 0; status == 0 && i < COUNT_OF(policies); i++)
        status = time_policy(
            policies[i],
            &(struct plan_scope){topology, hwloc_topology_get_allowed_cpuset(topology->hwloc),
                                 hwloc_topology_get_allowed_nodeset(topology->hwloc), TASKS},
            &error);
    if (status < 0)
        (void)fprintf(stderr, "planning: %s\n", error.text);
    topology_destroy(topology);
    return status < 0;
}
