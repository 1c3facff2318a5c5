/* Something that can be measured. The harness owns the clock and the scenario; a subject owns the
 * weights, its streams and their threads. */
#ifndef DLBENCH_ENGINE_H
#define DLBENCH_ENGINE_H

#include "runner/formats/json.h"

#include <sys/types.h>

/* Threads, one for each CPU listed; the calling thread becomes the first. */
struct seats {
    const unsigned *cpus;
    size_t count;
};

/* How the task is divided. Streams on one NUMA node share a replica of the weights. */
struct layout {
    size_t streams, threads_per_stream, replicas;
    size_t cache_bytes; /* of one core's L2 */
};

struct subject {
    const struct engine *engine;
    const char *name;

    size_t batch;         /* samples in a query */
    size_t tokens;        /* that it generates for a sample, or 0 */
    double latency_bound; /* its usual one for the Server scenario, or 0 */
    size_t needed_bytes;  /* of memory, for all replicas and streams */
    bool profiled;
    char warning[256]; /* or empty */
};

/* Calls that name a stream come from that stream's own thread, and may run side by side. */
struct engine {
    int (*load)(struct subject *subject, size_t replica, struct seats seats, struct error *error);
    int (*open)(struct subject *subject, size_t stream, size_t replica, struct seats seats,
                struct error *error);
    /* The kernel's id for one of an open stream's threads. */
    pid_t (*thread_id)(const struct subject *subject, size_t stream, size_t thread);
    /* A first query that is checked as thoroughly as the engine can. */
    int (*verify)(struct subject *subject, size_t stream, struct error *error);
    /* The timed part: one batch. Gives the steady clock's time at the first token, if it has any.
     */
    double (*query)(struct subject *subject, size_t stream);
    /* Judges the latest query's outputs. With `conclusive`, it may run another to do so. */
    int (*check)(struct subject *subject, size_t stream, bool conclusive, struct error *error);
    /* Takes a stream that failed to open. */
    void (*close)(struct subject *subject, size_t stream);
    /* A record's "workload", once loaded. */
    json_t *(*describe)(const struct subject *subject);
    /* A record's "measurement.profile" for the first stream, if `profiled` was set before it
     * opened. */
    json_t *(*profile)(const struct subject *subject);
    void (*destroy)(struct subject *subject);
};

#endif
