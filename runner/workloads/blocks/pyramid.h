/* What detectors share: the feature pyramid, its frames, and RetinaNet's dense head. */
#ifndef DLBENCH_BLOCKS_PYRAMID_H
#define DLBENCH_BLOCKS_PYRAMID_H

#include "runner/graph/detection.h"
#include "runner/workloads/blocks/resnet.h"
#include "runner/workloads/datasets/scenes.h"

struct pyramid {
    struct tensor *levels[MOST_LEVELS]; /* finest first */
    size_t width;
    struct frame image;    /* the resized picture, in the top left of the input */
    struct frame original; /* that the results are in */
};

struct pyramid_names {
    const char *lateral, *output; /* each is followed by the level's number */
    size_t first_number;
    const char *extra; /* the module of p6 and p7, or NULL for a last level that is subsampled */
    bool extra_from_body;
};

/* With extra convolutions the levels are P3 to P7, and otherwise P2 to P6. */
void block_pyramid(struct model *model, struct tensor *const stages[RESNET_STAGES],
                   const struct pyramid_names *names, struct pyramid *pyramid);
/* Detectron2's input, ResNet-50 and pyramid. */
void block_detectron2_backbone(struct model *model, bool for_retinanet, struct pyramid *pyramid);
/* Detectron2's anchors of one level: `scales` sizes from `size` on, with three ratios each. */
struct anchors detectron2_anchors(double size, size_t scales, size_t stride);

struct dense_head {
    const char *class_tower, *class_logits, *box_tower, *box_deltas;
    size_t classes, detections;
    struct anchors anchors[MOST_LEVELS];
};

/* Towers, the best candidates of each level, and suppression; in the network's frame. */
struct tensor *block_dense_head(struct model *model, const struct pyramid *pyramid,
                                struct dense_head *head);

/* A convolution with a bias, as all the heads use. */
struct tensor *block_conv(struct graph *graph, struct tensor *x, const char *name, size_t channels,
                          size_t kernel, float gain);
/* Makes a level's logits and deltas outputs, and picks its candidates. */
struct tensor *block_candidates(struct graph *graph, size_t level, struct tensor *logits,
                                struct tensor *deltas, const struct anchors *anchors);

/* The size of the picture, if the input is one; otherwise that of a typical photograph, to which
 * a folder's pictures are stretched. */
struct frame block_original_size(struct model *model);

#define DETECTRON2_NETWORK(network_title, network_build)                                           \
    {                                                                                              \
        .title = (network_title), .model_types = "detectron2",                                     \
        .unused_tensors = "pixel_|anchor_generator|num_batches_tracked", .seeded_samples = 1,      \
        .build = (network_build), .read = scenes_read_detectron2, .scorer = &scorer_objects,       \
    }

#endif
