/* MLPerf's RetinaNet: torchvision's, on ResNeXt50-32x4d, for 264 classes of Open Images. */
#include "runner/workloads/blocks/pyramid.h"
#include "runner/workloads/datasets/scenes.h"

#include <math.h>

/* torchvision cuts the sizes to integers, rounds the corners, and takes the stride from the grid.
 */
static struct anchors anchors_of(double size, size_t side, size_t grid)
{
    struct anchors anchors = {.count = 9, .stride = {side / grid, side / grid}, .clip = true};
    for (size_t shape = 0; shape < 3; shape++) {
        for (size_t scale = 0; scale < 3; scale++) {
            double length = floor(size * exp2((double)scale / 3)),
                   root = sqrt(exp2((double)shape - 1));
            float x = (float)nearbyint(length / root / 2), y = (float)nearbyint(length * root / 2);
            anchors.shapes[3 * shape + scale] = (struct box){-x, -y, x, y};
        }
    }
    return anchors;
}

static void build(struct model *model)
{
    struct graph *graph = model->graph;
    size_t side = model_size(model, "image_size", 800, 160);
    struct pyramid pyramid = {.image = {side, side}, .original = block_original_size(model)};
    struct resnet resnext = {
        .prefix = "backbone.body.", .groups = model_size(model, "groups", 32, 8), .frozen = true};
    struct tensor *x = graph_input(
        graph, "pixel_values", SHAPE(model->options.batch, 3, side, side), (struct seeding){0, 2});
    struct tensor *stages[RESNET_STAGES];
    block_resnet(model, layer_channels_last(graph, x), &resnext, stages);
    block_pyramid(model, stages,
                  &(struct pyramid_names){"backbone.fpn.inner_blocks.",
                                          "backbone.fpn.layer_blocks.", 0,
                                          "backbone.fpn.extra_blocks", false},
                  &pyramid);

    struct dense_head head = {.class_tower = "head.classification_head.conv",
                              .class_logits = "head.classification_head.cls_logits",
                              .box_tower = "head.regression_head.conv",
                              .box_deltas = "head.regression_head.bbox_reg"};
    head.classes = model_size(model, "num_classes", 264, 12);
    head.detections = model_size(model, "detections", 300, 10);
    for (size_t level = 0; level < MOST_LEVELS; level++)
        head.anchors[level] = anchors_of(32 << level, side, pyramid.levels[level]->shape.size[1]);
    x = block_dense_head(model, &pyramid, &head);
    graph_output(layer_rescale(graph, x, pyramid.image, pyramid.original, false), "detections");
}

const struct network network_retinanet = {
    .title = "RetinaNet ResNeXt50, boxes",
    .model_types = "retinanet",
    .unused_tensors = "num_batches_tracked",
    .seeded_samples = 1,
    .bounds.query = 0.1,
    .build = build,
    .read = scenes_read_stretched,
    .scorer = &scorer_objects,
};
