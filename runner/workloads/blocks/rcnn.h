/* Detectron2's R-CNN: proposals, the box head, and the mask head. */
#ifndef DLBENCH_BLOCKS_RCNN_H
#define DLBENCH_BLOCKS_RCNN_H

#include "runner/workloads/blocks/pyramid.h"

struct rcnn {
    struct pyramid pyramid;
    size_t classes;
    struct tensor *boxes;      /* the detections in the network's frame */
    struct tensor *detections; /* and in the original's */
};

/* Everything up to the detections. The caller sets `classes`. */
void block_rcnn(struct model *model, struct rcnn *rcnn);
/* Pools each detection at 14x14, and runs `depth` convolutions called NAME1 and so on. */
struct tensor *block_region_tower(struct model *model, const struct rcnn *rcnn, const char *name,
                                  size_t depth, size_t width);
/* Makes a head's [batch * row][y][x][channel] an output with the batch apart. */
struct tensor *block_region_output(struct graph *graph, const struct rcnn *rcnn, struct tensor *x,
                                   const char *name);
struct tensor *block_masks(struct model *model, const struct rcnn *rcnn);

#endif
