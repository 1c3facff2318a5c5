/* Faster R-CNN (Ren et al. 2015) on a ResNet-50 feature pyramid, as Detectron2 has it. */
#include "runner/workloads/blocks/rcnn.h"

static void build(struct model *model)
{
    block_rcnn(model, &(struct rcnn){.classes = model_size(model, "num_classes", 80, 10)});
}

const struct network network_d2_faster_rcnn =
    DETECTRON2_NETWORK("Faster R-CNN R50-FPN, boxes", build);
