#include "runner/measure/instance_layout.h"

#include "runner/measure/observe/platform.h"
#include "spank/util/text.h"

bool instance_starts_replica(const struct task_placement *placement, size_t instance,
                             size_t threads)
{
    const struct plan *plan = placement->plan;
    const unsigned *cpus = placement->task->thread_cpus + instance * threads;
    if (instance == 0)
        return true;
    if (plan->memory == MEMORY_INTERLEAVE || bitmap_count(placement->task->nodes) < 2 ||
        placement->task->threads > bitmap_count(placement->task->cpus))
        return false;
    return topology_core_of(placement->topology, *cpus)->home !=
           topology_core_of(placement->topology, *(cpus - threads))->home;
}

int instance_layout_make(const struct task_placement *placement, size_t instances,
                         struct instance_layout *layout, struct error *error)
{
    size_t threads = placement->task->threads;
    if (instances > threads)
        return refuse(error,
                      "%zu instances asked for, but this task has %zu thread%s; ask for fewer, or "
                      "add -c %zu to srun",
                      instances, threads, plural(threads),
                      plan_cpus_needed(&(struct request){.threads = instances,
                                                         .smt = placement->plan->request.smt},
                                       placement->topology));
    *layout = (struct instance_layout){instances, threads / instances, 0,
                                       platform_cache_bytes(placement->topology)};
    for (size_t i = 0; i < instances; i++)
        layout->replicas += instance_starts_replica(placement, i, layout->threads_per_instance);
    return 0;
}
