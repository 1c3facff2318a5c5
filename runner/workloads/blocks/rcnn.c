#include "runner/workloads/blocks/rcnn.h"

#include <math.h>

#define RPN "proposal_generator.rpn_head."
#define HEADS "roi_heads."

static struct tensor *propose(struct model *model, const struct pyramid *pyramid)
{
    struct graph *graph = model->graph;
    struct tensor *lists[MOST_LEVELS];
    size_t candidates = model_size(model, "candidates", 1000, 40);
    for (size_t level = 0; level < MOST_LEVELS; level++) {
        struct anchors anchors = detectron2_anchors(32 << level, 1, 4 << level);
        anchors.most = candidates;
        anchors.level = level;
        anchors.clip = true;
        anchors.image = pyramid->image;
        struct tensor *x = layer_relu(graph, block_conv(graph, pyramid->levels[level], RPN "conv",
                                                        pyramid->width, 3, M_SQRT2));
        struct tensor *logits = block_conv(graph, x, RPN "objectness_logits", anchors.count, 1, 1);
        struct tensor *deltas =
            block_conv(graph, x, RPN "anchor_deltas", anchors.count * 4, 1, 0.2F);
        lists[level] = block_candidates(graph, level, logits, deltas, &anchors);
    }
    return layer_suppress(
        graph, lists, MOST_LEVELS,
        (struct suppression){0.7F, model_size(model, "proposals", 1000, 40), true});
}

void block_rcnn(struct model *model, struct rcnn *rcnn)
{
    struct graph *graph = model->graph;
    const struct pyramid *pyramid = &rcnn->pyramid;
    block_detectron2_backbone(model, false, &rcnn->pyramid);
    struct tensor *proposals = propose(model, pyramid);
    graph_output(proposals, "proposals");

    struct conv_spec hidden = {
        .channels = model_size(model, "box_head_size", 1024, 64), .bias = true, .gain = M_SQRT2};
    struct tensor *x = layer_roi_align(graph, pyramid->levels, proposals, 7);
    x = layer_relu(graph, layer_flat_linear(graph, x, HEADS "box_head.fc1", hidden));
    x = layer_relu(graph, layer_linear(graph, x, HEADS "box_head.fc2", hidden));
    x = layer_reshape(graph, x,
                      SHAPE(proposals->shape.size[0], proposals->shape.size[1], hidden.channels));
    /* Seeded scores must pass 0.05: among many classes that takes sharp ones, and alone a mild one.
     */
    struct tensor *logits = layer_linear(graph, x, HEADS "box_predictor.cls_score",
                                         (struct conv_spec){.channels = rcnn->classes + 1,
                                                            .bias = true,
                                                            .gain = rcnn->classes > 1 ? 3 : 0.5F});
    struct tensor *deltas =
        layer_linear(graph, x, HEADS "box_predictor.bbox_pred",
                     (struct conv_spec){.channels = rcnn->classes * 4, .bias = true});
    graph_output(logits, "class_logits");
    graph_output(deltas, "box_deltas");

    x = layer_refine(graph, proposals, logits, deltas, 0.05F, pyramid->image);
    rcnn->boxes = layer_suppress(
        graph, &x, 1, (struct suppression){0.5F, model_size(model, "detections", 100, 6), false});
    rcnn->detections = layer_rescale(graph, rcnn->boxes, pyramid->image, pyramid->original, true);
    graph_output(rcnn->boxes, "boxes");
    graph_output(rcnn->detections, "detections");
}

struct tensor *block_region_tower(struct model *model, const struct rcnn *rcnn, const char *name,
                                  size_t depth, size_t width)
{
    struct tensor *x = layer_roi_align(model->graph, rcnn->pyramid.levels, rcnn->boxes, 14);
    for (size_t i = 1; i <= depth; i++)
        x = layer_relu(model->graph,
                       block_conv(model->graph, x, name_format(HEADS "%s%zu", name, i).text, width,
                                  3, M_SQRT2));
    return x;
}

struct tensor *block_region_output(struct graph *graph, const struct rcnn *rcnn, struct tensor *x,
                                   const char *name)
{
    const size_t *rows = rcnn->boxes->shape.size, *size = x->shape.size;
    x = layer_reshape(graph, x, SHAPE(rows[0], rows[1], size[1], size[2], size[3]));
    graph_output(x, name);
    return x;
}

struct tensor *block_masks(struct model *model, const struct rcnn *rcnn)
{
    struct graph *graph = model->graph;
    size_t width = model_size(model, "mask_head_size", 256, 16);
    struct tensor *x = block_region_tower(model, rcnn, "mask_head.mask_fcn", 4, width);
    x = layer_transposed(
        graph, x, HEADS "mask_head.deconv",
        (struct conv_spec){.channels = width, .kernel = 2, .stride = 2, .gain = M_SQRT2},
        ACTIVATION_RELU, NULL);
    x = block_region_output(graph, rcnn,
                            block_conv(graph, x, HEADS "mask_head.predictor", rcnn->classes, 1, 1),
                            "mask_logits");
    x = layer_paste_masks(graph, x, rcnn->detections, rcnn->pyramid.original);
    graph_output(x, "masks");
    return x;
}
