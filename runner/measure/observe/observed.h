/* A measurement's observed placement, whoever did the watching. */
#ifndef DLBENCH_OBSERVED_H
#define DLBENCH_OBSERVED_H

#include "runner/measure/task_placement.h"

struct observed {
    hwloc_const_bitmap_t cpus;
    size_t busy_threads;
    json_t *threads;     /* a list, which is taken over */
    const size_t *bytes; /* on each of OBSERVED_NODES, or NULL */
};

/* Also warns of remote pages. The memory policy is this thread's. */
void observed_describe(const struct task_placement *placement, const struct observed *observed,
                       struct measurement *measurement);

#endif
