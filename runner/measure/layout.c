#include "runner/measure/layout.h"

#include "runner/measure/platform.h"
#include "spank/util/text.h"

bool layout_starts_replica(const struct placing *placing, size_t instance, size_t threads)
{
    const struct plan *plan = placing->plan;
    const unsigned *cpus = placing->task->thread_cpus + instance * threads;
    if (instance == 0)
        return true;
    if (plan->memory == MEMORY_INTERLEAVE || bitmap_count(placing->task->nodes) < 2 ||
        placing->task->threads > bitmap_count(placing->task->cpus))
        return false;
    return topology_core_of(placing->topology, *cpus)->home !=
           topology_core_of(placing->topology, *(cpus - threads))->home;
}

int layout_make(const struct placing *placing, size_t instances, struct layout *layout,
                struct error *error)
{
    size_t threads = placing->task->threads;
    if (instances > threads)
        return refuse(error,
                      "%zu instances asked for, but this task has %zu thread%s; ask for fewer, or "
                      "add -c %zu to srun",
                      instances, threads, plural(threads),
                      plan_cpus_needed(&(struct request){.threads = instances,
                                                         .smt = placing->plan->request.smt},
                                       placing->topology));
    *layout =
        (struct layout){instances, threads / instances, 0, platform_cache_bytes(placing->topology)};
    for (size_t i = 0; i < instances; i++)
        layout->replicas += layout_starts_replica(placing, i, layout->threads_per_stream);
    return 0;
}
