/* The time that a cache line takes from one CPU to another. */
#include "runner/measure/probe/probe.h"

#include "runner/measure/distance.h"

#include <stdatomic.h>

static int measure(struct probe *probe, const char *distance, const unsigned cpus[2],
                   struct error *error)
{
    struct {
        _Alignas(128) atomic_size_t turn;
    } line = {0};
    for (size_t side = 0; side < 2; side++)
        probe->workers[side] = (struct worker){
            .cpu = cpus[side], .work = burst_exchange, .data = (char *)&line, .position = side};
    int status = probe_run(probe, 2, DISTANCE_COUNT, error);
    probe->workers[0].data = probe->workers[1].data = NULL;
    if (status < 0)
        return -1;
    return json_push(json_at(probe->found, "core_to_core"),
                     json_pack("{ss so so}", "distance", distance, "cpus",
                               json_format("%u,%u", cpus[0], cpus[1]), "ns",
                               json_figure(1e9 / workers_rate(probe->workers, 2))),
                     error);
}

int probe_core_to_core(struct probe *probe, struct error *error)
{
    static const char *const names[DISTANCE_COUNT] = {"same core", "same L3", "same NUMA node",
                                                      "same socket", "other socket"};
    struct error missing = {ERROR_NONE, ""};
    for (enum distance distance = 0; distance < DISTANCE_COUNT; distance++) {
        unsigned cpus[2];
        if (!distance_find(probe->placement->topology, probe->placement->task->cpus, distance, 1,
                           (unsigned *const[]){&cpus[0], &cpus[1]}))
            error_append(&missing, "%s%s",
                         *missing.text
                             ? ", "
                             : "core to core, as this task has no two CPUs at that distance: ",
                         names[distance]);
        else if (measure(probe, names[distance], cpus, error) < 0)
            return -1;
    }
    return *missing.text ? probe_leave_out(probe, missing.text, error) : 0;
}
