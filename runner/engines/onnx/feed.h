/* A session's inputs, with every size settled and every value in place, and its outputs' names. */
#ifndef DLBENCH_FEED_H
#define DLBENCH_FEED_H

#include "runner/engines/onnx/library.h"
#include "runner/engines/onnx/onnx.h"

struct feed {
    size_t input_count, output_count;
    char **input_names, **output_names;
    void **inputs, **outputs;
    json_t *shapes; /* of the inputs, by name */
    size_t batch;
    uint64_t digest;
};

/* Release the feed even if this fails. */
int feed_make(struct feed *feed, const struct ort *ort, void *session,
              const struct onnx_options *options, struct error *error);
void feed_drop_outputs(struct feed *feed, const struct ort *ort);
void feed_release(struct feed *feed, const struct ort *ort);

#endif
