/* Interference between two workloads that run at once. */
#ifndef DLBENCH_CORUN_H
#define DLBENCH_CORUN_H

#include "runner/measure/bench.h"

struct corun {
    struct subject *subjects[2]; /* each laid out as one stream of `threads` */
    unsigned *cpus[2];
    size_t threads;
    const char *sharing;
    double bound_percent; /* on a slowdown */
};

/* As bench_measure. In each repeat, either side runs alone and then both together. */
json_t *corun_measure(struct bench *bench, const struct corun *corun, struct error *error);

#endif
