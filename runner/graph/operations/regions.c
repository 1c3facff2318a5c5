/* Work inside each box: pooling its features, and decoding its keypoints. */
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

enum { MAPS, DETECTIONS, KEYPOINT_FLOATS = 3 };

struct frames {
    struct frame image, original;
};

struct peak {
    float value;
    size_t x, y;
};

/* Stretches [y][x][keypoint] across, into [keypoint][y][width]. */
static void stretch_across(const struct call *call, const float *maps, size_t width,
                           float *stretched, float *pixel)
{
    const size_t *size = call->node->inputs[MAPS]->shape.size, side = size[2], points = size[4];
    struct plane plane = {maps, side, points};
    struct taps line = {0, 1, {1}};
    for (size_t x = 0; x < width; x++) {
        struct taps across = interpolate_cubic(x, side, width);
        for (line.first = 0; line.first < side; line.first++) {
            interpolate_pixel(call->kernels, &plane, &line, &across, pixel);
            for (size_t point = 0; point < points; point++)
                stretched[(point * side + line.first) * width + x] = pixel[point];
        }
    }
}

static struct peak find_peak(const struct call *call, const float *stretched, struct frame box,
                             const struct taps *down, float *line)
{
    /* A whole row is one pixel of many channels. */
    const struct plane rows = {stretched, 1, box.width};
    const struct taps whole = {0, 1, {1}};
    struct peak peak = {-INFINITY, 0, 0};
    for (size_t y = 0; y < box.height; y++) {
        interpolate_pixel(call->kernels, &rows, &down[y], &whole, line);
        if (call->kernels->rows->first_above(line, box.width, peak.value) < box.width) {
            size_t x = largest_index(call->kernels, line, box.width);
            peak = (struct peak){line[x], x, y};
        }
    }
    return peak;
}

static void decode_keypoints(const struct call *call, size_t row)
{
    const struct frames *frames = NODE_STATE(const struct frames, call->node);
    const size_t *size = call->node->inputs[MAPS]->shape.size, side = size[2], points = size[4];
    const struct detection *detection =
        (const struct detection *)call_input(call, DETECTIONS) + row;
    const float *maps = (const float *)call_input(call, MAPS) + row * side * side * points;
    float *output = (float *)call_output(call, 0) + row * points * KEYPOINT_FLOATS;
    struct box box =
        box_clip(detection->box, (float)frames->image.width, (float)frames->image.height);
    float width = fmaxf(box.right - box.left, 1), height = fmaxf(box.bottom - box.top, 1);
    struct frame pixels = {(size_t)ceilf(height), (size_t)ceilf(width)};
    struct taps *down = call->scratch;
    for (size_t y = 0; y < pixels.height; y++)
        down[y] = interpolate_cubic(y, side, pixels.height);
    float *stretched = (float *)(down + pixels.height),
          *line = stretched + points * side * pixels.width;
    stretch_across(call, maps, pixels.width, stretched, line);
    for (size_t point = 0; point < points; point++, output += KEYPOINT_FLOATS) {
        struct peak peak =
            find_peak(call, stretched + point * side * pixels.width, pixels, down, line);
        float total = 0, present = detection->kind >= 0 ? 1 : 0;
        for (size_t i = 0; i < side * side; i++)
            total += expf(maps[i * points + point] - peak.value);
        float x = ((float)peak.x + 0.5F) * width / (float)pixels.width + box.left;
        float y = ((float)peak.y + 0.5F) * height / (float)pixels.height + box.top;
        output[0] = present * x * (float)frames->original.width / (float)frames->image.width;
        output[1] = present * y * (float)frames->original.height / (float)frames->image.height;
        output[2] = present > 0 ? 1 / total : 0;
    }
}

static void run_keypoints(const struct node *node, struct session *session)
{
    session_tasks(session, node, tensor_rows(node->inputs[DETECTIONS]), decode_keypoints);
}

struct tensor *layer_keypoints(struct graph *graph, struct tensor *maps, struct tensor *detections,
                               struct frame image, struct frame original)
{
    static const struct operation operation = {.name = "keypoints", .run = run_keypoints};
    const size_t *size = maps->shape.size;
    struct node *node = graph_node(graph, &operation);
    *NODE_STATE(struct frames, node) = (struct frames){image, original};
    graph_reserve_scratch(graph,
                          image.height * sizeof(struct taps) +
                              ((size[4] * size[2] + 1) * image.width + size[4]) * sizeof(float));
    node->inputs[MAPS] = maps;
    node->inputs[DETECTIONS] = detections;
    return node_output(graph, node, 0, ELEMENT_FLOAT,
                       SHAPE(size[0], size[1], size[4], KEYPOINT_FLOATS));
}
