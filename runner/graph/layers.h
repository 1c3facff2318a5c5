/* The layers that networks are written in. A `name` is the module's in the reference network,
 * and gives the names of its parameters. */
#ifndef DLBENCH_LAYERS_H
#define DLBENCH_LAYERS_H

#include "runner/graph/graph.h"

/* Zeros mean the usual: stride 1, "same" padding, no bias, no batch norm. */
struct filters {
    size_t channels;
    size_t kernel, stride; /* on every spatial axis */
    bool bias;
    const char *norm; /* the batch norm that follows, which is folded into the weights */
    /* Seeded weights multiply the input's root mean square by this; 0 means 1. */
    float gain;
};

struct tensor *layer_convolution(struct graph *graph, struct tensor *input, const char *name,
                                 struct filters filters);
/* Over the last axis. */
struct tensor *layer_linear(struct graph *graph, struct tensor *input, const char *name,
                            struct filters filters);

struct tensor *layer_add(struct graph *graph, struct tensor *a, struct tensor *b);
struct tensor *layer_activation(struct graph *graph, struct tensor *input,
                                enum activation activation);
struct tensor *layer_relu(struct graph *graph, struct tensor *input);

/* From a framework's [batch][channel][...] to [batch][...][channel]. */
struct tensor *layer_channels_last(struct graph *graph, struct tensor *input);
struct tensor *layer_max_pool(struct graph *graph, struct tensor *input, size_t kernel,
                              size_t stride);
/* The mean over all positions. */
struct tensor *layer_average(struct graph *graph, struct tensor *input);

struct tensor *layer_norm(struct graph *graph, struct tensor *input, const char *name,
                          float epsilon);
/* Looks `indexes` up in a table of `rows`. An index outside it reads the nearest row. */
struct tensor *layer_embedding(struct graph *graph, struct tensor *indexes, const char *name,
                               size_t rows, size_t width);
/* Adds each position's row of a table of `rows` to [batch][position][channel]. */
struct tensor *layer_add_positions(struct graph *graph, struct tensor *input, const char *name,
                                   size_t rows);
/* `mask` is [batch][key], with 0 to hide a key; or NULL. */
struct tensor *layer_attention(struct graph *graph, struct tensor *query, struct tensor *key,
                               struct tensor *value, struct tensor *mask, size_t heads);

#endif
