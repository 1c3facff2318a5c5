/* Object detection: pictures in, and boxes, masks, keypoints and segments out. */
#ifndef DLBENCH_TASKS_OBJECTS_H
#define DLBENCH_TASKS_OBJECTS_H

#include "runner/graph/detection.h"
#include "runner/workloads/samples.h"

/* The size of the picture, if the input is one; otherwise that of a typical photograph, to which
 * a folder's pictures are stretched. */
struct frame objects_original(struct model *model);
/* Detectron2's resizing: the shorter side to `shorter`, unless the longer would pass `longest`. */
struct frame objects_fit(struct frame original, size_t shorter, size_t longest);

int objects_read_detectron2(const struct model *model, const char *path, struct samples *samples,
                            struct error *error);
int objects_read_stretched(const struct model *model, const char *path, struct samples *samples,
                           struct error *error);
json_t *objects_answer(const struct inference *inference);
void objects_print(const json_t *answer);

#define DETECTRON2_NETWORK(network_title, network_build)                                           \
    {                                                                                              \
        .title = (network_title), .model_types = "detectron2",                                     \
        .unused_tensors = "pixel_|anchor_generator|num_batches_tracked", .seeded_samples = 1,      \
        .build = (network_build), .read = objects_read_detectron2, .answer = objects_answer,       \
        .print = objects_print,                                                                    \
    }

#endif
