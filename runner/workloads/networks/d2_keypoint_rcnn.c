/* Keypoint R-CNN (He et al. 2017): Faster R-CNN for people, and a heat map for each joint. */
#include "runner/workloads/blocks/rcnn.h"

static void build(struct model *model)
{
    struct graph *graph = model->graph;
    struct rcnn rcnn = {.classes = model_size(model, "num_classes", 1, 1)};
    block_rcnn(model, &rcnn);

    struct conv_spec joints = {
        .channels = model_size(model, "num_keypoints", 17, 5), .kernel = 4, .stride = 2};
    struct tensor *x = block_region_tower(model, &rcnn, "keypoint_head.conv_fcn", 8,
                                          model_size(model, "keypoint_head_size", 512, 32));
    x = layer_transposed(graph, x, "roi_heads.keypoint_head.score_lowres", joints, ACTIVATION_NONE,
                         NULL);
    x = layer_resize(graph, x, 2 * x->shape.size[1], 2 * x->shape.size[2], true);
    x = block_region_output(graph, &rcnn, x, "heat_maps");
    graph_output(layer_keypoints(graph, x, rcnn.boxes, rcnn.pyramid.image, rcnn.pyramid.original),
                 "keypoints");
}

const struct network network_d2_keypoint_rcnn =
    DETECTRON2_NETWORK("Keypoint R-CNN R50-FPN, human poses", build);
