/* Panoptic FPN (Kirillov et al. 2019): Mask R-CNN, a class for every pixel, and their merger. */
#include "runner/workloads/blocks/rcnn.h"
#include "spank/util/numbers.h"

/* Brings one level to the finest one's size, doubling it after each unit. */
static struct tensor *scale_head(struct graph *graph, struct tensor *x, size_t level, size_t width)
{
    const size_t groups = 32;
    for (size_t unit = 0; unit < larger(1, level); unit++) {
        struct name name = name_format("sem_seg_head.p%zu.%zu", level + 2, 2 * unit);
        x = layer_convolution(graph, x, name.text,
                              (struct conv_spec){.channels = width, .kernel = 3});
        x = layer_group_norm_relu(graph, x, name_format("%s.norm", name.text).text, groups);
        if (level > 0)
            x = layer_resize(graph, x, 2 * x->shape.size[1], 2 * x->shape.size[2], true);
    }
    return x;
}

static void build(struct model *model)
{
    struct graph *graph = model->graph;
    struct rcnn rcnn = {.classes = model_size(model, "num_classes", 80, 10)};
    const struct pyramid *pyramid = &rcnn.pyramid;
    block_rcnn(model, &rcnn);
    struct tensor *masks = block_masks(model, &rcnn);

    size_t width = model_size(model, "semantic_head_size", 128, 64);
    struct tensor *x = scale_head(graph, pyramid->levels[0], 0, width), *segments;
    for (size_t level = 1; level < POOLED_LEVELS; level++)
        x = layer_add(graph, x, scale_head(graph, pyramid->levels[level], level, width));
    x = block_conv(graph, x, "sem_seg_head.predictor",
                   model_size(model, "num_stuff_classes", 54, 8), 1, 1);
    graph_output(x, "pixel_logits");

    x = layer_label_pixels(graph, x, pyramid->image, pyramid->original);
    graph_output(x, "pixel_labels");
    x = layer_merge_panoptic(graph, masks, rcnn.detections, x,
                             model_size(model, "least_stuff_area", 4096, 200), &segments);
    graph_output(segments, "segments");
    graph_output(x, "segment_ids");
}

const struct network network_d2_panoptic_fpn =
    DETECTRON2_NETWORK("Panoptic FPN R50, things and stuff", build);
