/* Finds each heat map's peak, at the resolution of its box. */
#include "kernels/interpolation.h"
#include "runner/graph/detection.h"
#include "runner/graph/operations/shared.h"

#include <math.h>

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
