/* Results for each pixel of the original image: masks, labels, and their panoptic merger. */
#include "kernels/interpolation.h"
#include "runner/graph/detection.h"
#include "runner/graph/operations/shared.h"

#include <math.h>
#include <string.h>

enum { MAPS, DETECTIONS, LABELS };

/* The pixels that a box may touch. */
struct extent {
    size_t first, end;
};

static struct extent extent_of(float start, float end, size_t size)
{
    return (struct extent){(size_t)fminf(fmaxf(floorf(start) - 1, 0), (float)size),
                           (size_t)fminf(fmaxf(ceilf(end) + 1, 0), (float)size)};
}

/* Where a pixel falls on a mask that has a border of zeros. */
static float on_mask(size_t pixel, float start, float end, size_t side)
{
    float position = ((float)pixel + 0.5F - start) / (end - start) * (float)side + 0.5F;
    return position > 0 ? (position < (float)side + 1 ? position : (float)side + 1) : 0;
}

static void paste_mask(const struct call *call, size_t row)
{
    const size_t *from = call->node->inputs[MAPS]->shape.size,
                 *to = call->node->outputs[0]->shape.size;
    const struct detection *detection =
        (const struct detection *)call_input(call, DETECTIONS) + row;
    size_t side = from[2], classes = from[4], span = side + 3;
    unsigned char *mask = (unsigned char *)call_output(call, 0) + row * to[2] * to[3];
    memset(mask, 0, to[2] * to[3]);
    if (!(detection->kind >= 0 && detection->kind < (float)classes))
        return;
    const float *logits = (const float *)call_input(call, MAPS) + row * side * side * classes +
                          (size_t)detection->kind;
    float *chances = call->scratch, *line = chances + span * span;
    memset(chances, 0, span * span * sizeof *chances);
    for (size_t i = 0; i < side * side; i++)
        chances[(i / side + 1) * span + i % side + 1] = 1 / (1 + expf(-logits[i * classes]));

    struct box box = detection->box;
    struct extent down = extent_of(box.top, box.bottom, to[2]),
                  across = extent_of(box.left, box.right, to[3]);
    for (size_t y = down.first; y < down.end; y++) {
        float at = on_mask(y, box.top, box.bottom, side), share = at - floorf(at);
        const float *above = chances + (size_t)at * span;
        call->kernels->rows->blend((const float *[]){above, above + span},
                                   (float[]){1 - share, share}, 2, line, span);
        for (size_t x = across.first; x < across.end; x++) {
            float position = on_mask(x, box.left, box.right, side);
            int low = (int)position;
            mask[y * to[3] + x] =
                line[low] + (line[low + 1] - line[low]) * (position - (float)low) >= 0.5F;
        }
    }
}

static void run_paste(const struct node *node, struct session *session)
{
    session_tasks(session, node, tensor_rows(node->inputs[DETECTIONS]), paste_mask);
}

struct tensor *layer_paste_masks(struct graph *graph, struct tensor *logits,
                                 struct tensor *detections, struct frame original)
{
    static const struct operation operation = {.name = "paste-masks", .run = run_paste};
    const size_t *size = logits->shape.size;
    struct node *node = graph_node(graph, &operation);
    graph_reserve_scratch(graph, (size[2] + 4) * (size[2] + 3) * sizeof(float));
    node->inputs[MAPS] = logits;
    node->inputs[DETECTIONS] = detections;
    return node_output(graph, node, 0, ELEMENT_BYTE,
                       SHAPE(size[0], size[1], original.height, original.width));
}

/* The reference enlarges the logits four times, crops them and resizes them again. Both are linear,
 * so their taps are composed and the large map is never made. */
static struct taps composed_taps(size_t pixel, size_t logits, size_t image, size_t original)
{
    struct taps outer = interpolate_linear(pixel, image, original), taps = {0};
    for (size_t i = 0; i < outer.count; i++) {
        struct taps inner = interpolate_linear(outer.first + i, logits, 4 * logits);
        for (size_t j = 0; j < inner.count; j++)
            taps_add(&taps, inner.first + j, outer.weight[i] * inner.weight[j]);
    }
    return taps;
}

static void label_lines(const struct call *call, size_t first, size_t end)
{
    const struct frame *image = NODE_STATE(const struct frame, call->node);
    const size_t *from = call->node->inputs[MAPS]->shape.size,
                 *to = call->node->outputs[0]->shape.size;
    const struct taps whole = {0, 1, {1}};
    size_t classes = from[3];
    struct taps *across = call->scratch;
    float *line = (float *)(across + to[2]), *pixel = line + from[2] * classes;
    for (size_t x = 0; x < to[2]; x++)
        across[x] = composed_taps(x, from[2], image->width, to[2]);
    for (size_t row = first; row < end; row++) {
        struct plane lines = {(const float *)call_input(call, MAPS) +
                                  row / to[1] * from[1] * from[2] * classes,
                              1, from[2] * classes};
        struct taps down = composed_taps(row % to[1], from[1], image->height, to[1]);
        interpolate_pixel(call->kernels, &lines, &down, &whole, line);
        for (size_t x = 0; x < to[2]; x++) {
            interpolate_pixel(call->kernels, &(struct plane){line, from[2], classes}, &whole,
                              &across[x], pixel);
            ((unsigned char *)call_output(call, 0))[row * to[2] + x] =
                (unsigned char)largest_index(call->kernels, pixel, classes);
        }
    }
}

static void run_labels(const struct node *node, struct session *session)
{
    session_ranges(session, node, tensor_rows(node->outputs[0]), label_lines);
}

enum { MOST_LABELS = 256 };

struct tensor *layer_label_pixels(struct graph *graph, struct tensor *logits, struct frame image,
                                  struct frame original)
{
    static const struct operation operation = {.name = "label-pixels", .run = run_labels};
    const size_t *size = logits->shape.size;
    graph_require(graph, size[3] <= MOST_LABELS, "pixels can have %d classes at most", MOST_LABELS);
    struct node *node = graph_node(graph, &operation);
    *NODE_STATE(struct frame, node) = image;
    graph_reserve_scratch(graph, original.width * sizeof(struct taps) +
                                     (size[2] + 1) * size[3] * sizeof(float));
    node->inputs[MAPS] = logits;
    return node_output(graph, node, 0, ELEMENT_BYTE,
                       SHAPE(size[0], original.height, original.width));
}

struct segment {
    int32_t thing, kind, area;
};

struct merger {
    struct frame frame;
    int32_t *ids;
    struct segment *segments;
    int32_t count;
};

/* A mask is taken unless better ones cover more than half of it. */
static void add_thing(struct merger *merger, const struct detection *detection,
                      const unsigned char *mask)
{
    struct extent down = extent_of(detection->box.top, detection->box.bottom, merger->frame.height);
    size_t first = down.first * merger->frame.width, end = down.end * merger->frame.width;
    int32_t area = 0, unclaimed = 0;
    for (size_t i = first; i < end; i++) {
        area += mask[i] != 0;
        unclaimed += (mask[i] != 0) & (merger->ids[i] == 0);
    }
    if (area == 0 || 2 * unclaimed < area)
        return;
    merger->segments[merger->count++] = (struct segment){1, (int32_t)detection->kind, unclaimed};
    for (size_t i = first; i < end; i++)
        merger->ids[i] += ((mask[i] != 0) & (merger->ids[i] == 0)) * merger->count;
}

/* Label 0 stands for things, which only masks may claim. */
static void add_stuff(struct merger *merger, const unsigned char *labels, size_t least_area)
{
    size_t pixels = merger->frame.height * merger->frame.width;
    int32_t areas[MOST_LABELS] = {0}, ids[MOST_LABELS] = {0};
    for (size_t i = 0; i < pixels; i++)
        areas[labels[i]] += merger->ids[i] == 0;
    for (int32_t label = 1; label < MOST_LABELS; label++) {
        if ((size_t)areas[label] >= least_area) {
            merger->segments[merger->count++] = (struct segment){0, label, areas[label]};
            ids[label] = merger->count;
        }
    }
    for (size_t i = 0; i < pixels; i++)
        merger->ids[i] = merger->ids[i] ? merger->ids[i] : ids[labels[i]];
}

static void merge_sample(const struct call *call, size_t sample)
{
    const float least_score = 0.5F;
    const size_t *size = call->node->inputs[MAPS]->shape.size, pixels = size[2] * size[3];
    struct merger merger = {{size[2], size[3]},
                            (int32_t *)call_output(call, 0) + sample * pixels,
                            (struct segment *)call_output(call, 1) +
                                sample * (size[1] + MOST_LABELS),
                            0};
    memset(merger.ids, 0, pixels * sizeof *merger.ids);
    memset(merger.segments, 0, (size[1] + MOST_LABELS) * sizeof *merger.segments);
    const struct detection *detections = call_input(call, DETECTIONS);
    for (size_t row = sample * size[1]; row < (sample + 1) * size[1]; row++)
        if (detections[row].score >= least_score)
            add_thing(&merger, &detections[row],
                      (const unsigned char *)call_input(call, MAPS) + row * pixels);
    add_stuff(&merger, (const unsigned char *)call_input(call, LABELS) + sample * pixels,
              *NODE_STATE(const size_t, call->node));
}

static void run_merge(const struct node *node, struct session *session)
{
    session_tasks(session, node, node->outputs[0]->shape.size[0], merge_sample);
}

struct tensor *layer_merge_panoptic(struct graph *graph, struct tensor *masks,
                                    struct tensor *detections, struct tensor *labels,
                                    size_t least_area, struct tensor **segments)
{
    static const struct operation operation = {.name = "panoptic", .run = run_merge};
    struct node *node = graph_node(graph, &operation);
    *NODE_STATE(size_t, node) = least_area;
    node->inputs[MAPS] = masks;
    node->inputs[DETECTIONS] = detections;
    node->inputs[LABELS] = labels;
    *segments = node_output(graph, node, 1, ELEMENT_INTEGER,
                            SHAPE(masks->shape.size[0], masks->shape.size[1] + MOST_LABELS, 3));
    return node_output(graph, node, 0, ELEMENT_INTEGER, labels->shape);
}
