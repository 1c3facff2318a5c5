/* Fills a compiled graph's weights, in parallel, so that pages land near the threads. */
#ifndef DLBENCH_LOADER_H
#define DLBENCH_LOADER_H

#include "runner/graph/graph.h"
#include "runner/graph/pool.h"

/* Where parameter values come from. Any number of threads may read at once. */
struct weight_source {
    int (*read)(const struct weight_source *source, const struct parameter *parameter, size_t first,
                size_t count, float *values, struct error *error);
};

struct loader {
    struct graph *graph;
    const struct weight_source *source;
    struct pool *pool;
};

int graph_load(const struct loader *loader, struct error *error);
/* A digest of the parameters' names and FP32 values, whatever the machine and the file format. */
int graph_digest(const struct loader *loader, uint64_t *digest, struct error *error);

/* Runs tasks that may fail, giving each a buffer of `buffer_floats`. */
typedef int loader_work(const struct loader *loader, const void *context, size_t task,
                        float *buffer, struct error *error);
int loader_run(const struct loader *loader, size_t tasks, size_t buffer_floats, loader_work *work,
               const void *context, struct error *error);

#endif
