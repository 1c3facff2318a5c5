/* ROIAlign: pools each box's features from the pyramid. */
#include "kernels/interpolation.h"
#include "runner/graph/detection.h"
#include "runner/graph/operations/shared.h"

#include <math.h>

enum { BOXES = POOLED_LEVELS, MOST_BINS = 14, FINEST_LEVEL = 2 };

/* ROIAlign averages bilinear samples on a grid, which is a product of weights on the two axes. */
static struct taps bin_taps(float start, float length, size_t bin, size_t bins, size_t size)
{
    struct taps taps = {0};
    float step = length / (float)bins, samples = ceilf(step);
    for (size_t i = 0; (float)i < samples; i++) {
        float position = start - 0.5F + (float)bin * step + ((float)i + 0.5F) * step / samples;
        if (position >= -1 && position <= (float)size)
            taps_add_linear(&taps, position, size, 1 / samples);
    }
    return taps;
}

static void align_box(const struct call *call, size_t row)
{
    const struct tensor *output = call->node->outputs[0];
    struct box box = ((const struct detection *)call_input(call, BOXES))[row].box;
    float width = box.right - box.left, height = box.bottom - box.top;
    float ideal = floorf(4 + log2f(sqrtf(width * height) / 224 + 1e-8F));
    size_t level = (size_t)fminf(fmaxf(ideal - FINEST_LEVEL, 0), POOLED_LEVELS - 1);
    const size_t *size = call->node->inputs[level]->shape.size, bins = output->shape.size[1];
    size_t sample = row / call->node->inputs[BOXES]->shape.size[1];
    struct plane map = {(const float *)call_input(call, level) +
                            sample * size[1] * size[2] * size[3],
                        size[2], size[3]};
    float scale = 1 / (float)(1 << (level + FINEST_LEVEL)),
          *pooled = (float *)call_output(call, 0) + row * bins * bins * size[3];

    struct taps across[MOST_BINS];
    for (size_t x = 0; x < bins; x++)
        across[x] = bin_taps(box.left * scale, width * scale, x, bins, size[2]);
    for (size_t y = 0; y < bins; y++) {
        struct taps down = bin_taps(box.top * scale, height * scale, y, bins, size[1]);
        for (size_t x = 0; x < bins; x++)
            interpolate_pixel(call->kernels, &map, &down, &across[x],
                              pooled + (y * bins + x) * size[3]);
    }
}

static void run_align(const struct node *node, struct session *session)
{
    session_tasks(session, node, node->outputs[0]->shape.size[0], align_box);
}

struct tensor *layer_roi_align(struct graph *graph, struct tensor *const levels[POOLED_LEVELS],
                               struct tensor *boxes, size_t side)
{
    static const struct operation operation = {.name = "roi-align", .run = run_align};
    struct node *node = graph_node(graph, &operation);
    for (size_t level = 0; level < POOLED_LEVELS; level++)
        node->inputs[level] = levels[level];
    node->inputs[BOXES] = boxes;
    return node_output(graph, node, 0, ELEMENT_FLOAT,
                       SHAPE(tensor_rows(boxes), smaller(side, MOST_BINS), smaller(side, MOST_BINS),
                             tensor_channels(levels[0])));
}
