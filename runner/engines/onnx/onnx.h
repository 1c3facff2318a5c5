/* A user's own model, on ONNX Runtime with dlbench's threads. */
#ifndef DLBENCH_ONNX_H
#define DLBENCH_ONNX_H

#include "runner/engines/engine.h"

struct onnx_options {
    const char *path;
    const char *name, *input; /* or NULL */
    json_t *shapes;           /* from an input's or a size's name to a list of sizes, or NULL */
    size_t batch;
};

/* Adds "NAME=1x128,OTHER=8" to an object, which it makes if need be. */
int onnx_parse_shapes(const char *text, json_t **shapes, struct error *error);
/* Borrows the options. */
struct subject *onnx_create(const struct onnx_options *options, const struct layout *layout,
                            struct error *error);

#endif
