/* Mask R-CNN (He et al. 2017): Faster R-CNN, and a mask for each detection. */
#include "runner/workloads/blocks/rcnn.h"

static void build(struct model *model)
{
    struct rcnn rcnn = {.classes = model_size(model, "num_classes", 80, 10)};
    block_rcnn(model, &rcnn);
    block_masks(model, &rcnn);
}

const struct network network_d2_mask_rcnn =
    DETECTRON2_NETWORK("Mask R-CNN R50-FPN, instance masks", build);
