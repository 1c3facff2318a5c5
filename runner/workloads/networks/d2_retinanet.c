/* RetinaNet (Lin et al. 2017) on a ResNet-50 feature pyramid, as Detectron2 has it. */
#include "runner/workloads/blocks/pyramid.h"

static void build(struct model *model)
{
    struct pyramid pyramid;
    struct dense_head head = {.class_tower = "head.cls_subnet",
                              .class_logits = "head.cls_score",
                              .box_tower = "head.bbox_subnet",
                              .box_deltas = "head.bbox_pred"};
    block_detectron2_backbone(model, true, &pyramid);
    head.classes = model_size(model, "num_classes", 80, 16);
    head.detections = model_size(model, "detections", 100, 6);
    for (size_t level = 0; level < MOST_LEVELS; level++)
        head.anchors[level] = detectron2_anchors(32 << level, 3, 8 << level);
    struct tensor *boxes = block_dense_head(model, &pyramid, &head);
    graph_output(layer_rescale(model->graph, boxes, pyramid.image, pyramid.original, true),
                 "detections");
}

const struct network network_d2_retinanet = DETECTRON2_NETWORK("RetinaNet R50-FPN, boxes", build);
