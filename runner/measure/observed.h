/* A record's "placement.observed", whoever did the watching. */
#ifndef DLBENCH_OBSERVED_H
#define DLBENCH_OBSERVED_H

#include "runner/measure/placing.h"

struct observed {
    hwloc_const_bitmap_t cpus;
    size_t busy_threads;
    json_t *threads;     /* a list, which is taken over */
    const size_t *bytes; /* on each of OBSERVED_NODES, or NULL */
};

/* Also warns of remote pages. The memory policy is this thread's. */
int observed_record(const struct placing *placing, const struct observed *observed, json_t *record,
                    struct error *error);

#endif
