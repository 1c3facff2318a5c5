/* What the operations know of each other. */
#ifndef DLBENCH_OPERATIONS_SHARED_H
#define DLBENCH_OPERATIONS_SHARED_H

#include "kernels/window.h"
#include "runner/graph/layers.h"
#include "runner/graph/operation.h"
#include "spank/util/numbers.h"

/* An activation's state is its enum activation. */
extern const struct operation operation_add, operation_activation, operation_gather,
    operation_max_pool, operation_narrow;

/* The input in another number type. Layers that ask for the same share it. */
struct tensor *layer_narrow(struct graph *graph, struct tensor *input, enum number_type type,
                            bool by_row);
/* One value of any number type, and the nearest to `value` within a calibrated range. */
float tensor_value(const struct tensor *tensor, const void *data, size_t row, size_t channel);
double tensor_clamp(const struct tensor *tensor, double value);

/* From [batch][channel][y][x] to [batch][patch][channel, y, x]. Pixels left over are dropped. */
struct tensor *layer_cut_patches(struct graph *graph, struct tensor *image, struct frame patch);

/* A window with "same" padding over a tensor's spatial axes, and its output's shape. */
struct window window_over(const struct tensor *input, size_t kernel, size_t stride);
struct shape window_shape(const struct window *window, const struct tensor *input, size_t channels);

#endif
