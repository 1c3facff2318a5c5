/* What a kind of node implements, and what it may use to do so. */
#ifndef DLBENCH_OPERATION_H
#define DLBENCH_OPERATION_H

#include "runner/graph/graph.h"
#include "runner/graph/session.h"

struct operation {
    const char *name;
    /* It takes floats, and can write its first output as bytes, in a calibrated range. */
    bool quantises_output;
    /* Optional. Takes over the node that alone reads its output, if it can; see compile.c. */
    bool (*absorb)(struct node *node, const struct node *reader, struct tensor *operand);
    /* Optional. Chooses an algorithm and reserves memory. */
    void (*compile)(struct node *node, struct graph *graph);
    /* Optional. Fills the weights that it reserved. */
    int (*load)(const struct node *node, const struct loader *loader, struct error *error);
    void (*run)(const struct node *node, struct session *session);
    /* Optional. Works out a few outputs again, plainly and from the unpacked weights. */
    int (*verify)(const struct node *node, const struct session *session,
                  const struct weight_source *source, struct error *error);
    /* Optional. A name for the profile that also tells the algorithm. */
    struct name (*variant)(const struct node *node);
};

/* A node's private state, which must fit and starts as zeros. */
#define NODE_STATE(type, node)                                                                     \
    ((type *)(void *)(node)->state + 0 * sizeof(char[sizeof(type) <= NODE_STATE_BYTES ? 1 : -1]))

struct node *graph_node(struct graph *graph, const struct operation *operation);
struct tensor *node_output(struct graph *graph, struct node *node, size_t index,
                           enum element element, struct shape shape);
/* A parameter that is loaded as it is; graph_values finds it. */
struct parameter *graph_plain_parameter(struct graph *graph, const char *module, const char *leaf,
                                        struct shape shape, struct seeding seeding);
const float *graph_values(const struct graph *graph, const struct parameter *parameter);

/* The offset of that much room in the prepared weights. */
size_t graph_reserve_weights(struct graph *graph, size_t bytes);
void graph_reserve_scratch(struct graph *graph, size_t bytes);

/* The `attempt`th of a few indexes below `count` to verify; the first and last are among them. */
size_t verify_index(size_t attempt, size_t count);
int verify_close(double got, double expected, double tolerance, struct error *error);
enum { VERIFY_ATTEMPTS = 6 };

#endif
