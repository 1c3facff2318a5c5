/* A session's inputs, with every size settled and every value in place, and its outputs' names. */
#ifndef DLBENCH_FEED_H
#define DLBENCH_FEED_H

#include "runner/engines/engine.h"
#include "runner/engines/onnxruntime/library.h"

struct feed {
    size_t input_count, output_count;
    char **input_names, **output_names;
    void **inputs, **outputs;
    json_t *shapes; /* of the inputs, by name */
    size_t batch;
    uint64_t digest;
};

/* Adds "NAME=1x128,OTHER=8" to an object, which it makes if need be. */
int onnx_parse_shapes(const char *text, json_t **shapes, struct error *error);

/* Release the feed even if this fails. */
int feed_make(struct feed *feed, const struct ort *ort, void *session,
              const struct engine_request *request, struct error *error);
void feed_drop_outputs(struct feed *feed, const struct ort *ort);
void feed_release(struct feed *feed, const struct ort *ort);

#endif
