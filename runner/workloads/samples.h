/* Values for all of a graph's inputs, or from all of its outputs, one sample after another. */
#ifndef DLBENCH_SAMPLES_H
#define DLBENCH_SAMPLES_H

#include "runner/graph/session.h"
#include "runner/workloads/model.h"

enum { MOST_PORTS = 32 };

struct samples {
    size_t port_count;
    const struct tensor *ports[MOST_PORTS]; /* the graph's, whose first axis is the batch */
    char *data[MOST_PORTS];
    size_t count, capacity;
    size_t most;   /* readers stop here */
    bool cut;      /* whether they had to */
    json_t *notes; /* for each sample, what its workload needs to word an answer */
};

/* Empty, with room for `most_bytes` or at least one sample. Borrows the graph. */
struct samples *samples_create(const struct graph *graph, enum role role, size_t most_bytes,
                               struct error *error);
void samples_destroy(struct samples *samples);
/* The model's inputs: seeded, from .npy files, or read by its workload. */
struct samples *samples_load(const struct model *model, size_t most_bytes, struct error *error);
/* Values for those of the graph's outputs that have a .npy file in the folder. */
struct samples *samples_load_outputs(const struct graph *graph, const char *folder,
                                     struct error *error);

/* Whether there is room for one more; if not, the samples are marked as cut. */
bool samples_have_room(struct samples *samples);
/* Adds a sample of zeros, and takes over its note. */
int samples_add(struct samples *samples, json_t *note, struct error *error);
void *samples_at(const struct samples *samples, size_t port, size_t index);
size_t samples_port_bytes(const struct samples *samples, size_t port);
/* The index of a port, or SIZE_MAX. */
size_t samples_port(const struct samples *samples, const char *name);
/* A port's values for all samples; borrowed. */
struct array samples_array(const struct samples *samples, size_t port);
/* Writes NAME.npy for each port into an existing folder. */
int samples_write(const struct samples *samples, const char *folder, struct error *error);
uint64_t samples_digest(const struct samples *samples);

/* Fills a session's batch with the samples from `first` on, going round. */
void samples_feed(const struct samples *inputs, size_t first, const struct session *session);
void samples_feed_port(const struct samples *samples, size_t port, size_t first,
                       const struct session *session);
/* Adds the first `count` samples of a session's batch. */
int samples_collect(struct samples *outputs, size_t count, const struct session *session,
                    struct error *error);

#endif
