/* The built-in networks. Each is one file here and one line in spank/util/workloads.def. */
#ifndef DLBENCH_WORKLOAD_H
#define DLBENCH_WORKLOAD_H

#include "runner/formats/json.h"

#include <stdio.h>

struct model;
struct samples;

/* What `infer` hands to a workload: its inputs and the network's outputs for all of them. */
struct inference {
    const struct model *model;
    const struct samples *inputs, *outputs;
};

struct network {
    const char *title;

    const char *model_types; /* in config.json, parted by '|' */
    /* Parts of the names of checkpoint tensors that it rightly leaves unused, parted by '|'. */
    const char *unused_tensors;
    size_t seeded_samples;
    const char *scaled;   /* how it is smaller than the reference's at full size, or NULL */
    double latency_bound; /* MLPerf's for the Server scenario, in seconds; 0 if it has none */
    /* Adds the network to model->graph. */
    void (*build)(struct model *model);
    /* Reads real inputs in anything but .npy; optional. */
    int (*read)(const struct model *model, const char *path, struct samples *samples,
                struct error *error);
    /* A new list of answers, and the way to print one of them. */
    json_t *(*answer)(const struct inference *inference);
    void (*print)(const json_t *answer);
};

struct workload {
    const char *name, *suite;
    const struct network *network;
};

/* By row of workloads.def; NULL past the last. */
const struct workload *workload_at(size_t row);

#define WORKLOAD(identifier, name, suite) extern const struct network network_##identifier;
#include "spank/util/workloads.def"
#undef WORKLOAD

#endif
