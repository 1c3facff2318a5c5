/* From a detector's logits to a short list of boxes. */
#include "runner/graph/detection.h"
#include "runner/graph/operations/shared.h"

#include <math.h>

enum { LOGITS, DELTAS, PROPOSALS };
enum { LIST, PART_LISTS };

static size_t sample_values(const struct tensor *tensor)
{
    return shape_count(&tensor->shape) / tensor->shape.size[0];
}

static struct detection *list_of(const struct call *call, const struct tensor *list, size_t sample)
{
    return (struct detection *)session_data(call->session, list) + sample * list->shape.size[1];
}

/* Each thread shortlists a part of the logits; the lists are then merged. */
static void compile_candidates(struct node *node, struct graph *graph)
{
    const size_t fewest_logits = 1 << 15;
    size_t most = NODE_STATE(const struct anchors, node)->most;
    size_t parts = smaller(graph->machine.threads,
                           divide_up(sample_values(node->inputs[LOGITS]), fewest_logits));
    node_output(graph, node, PART_LISTS, ELEMENT_FLOAT,
                SHAPE(node->inputs[LOGITS]->shape.size[0], parts, most, 2));
    graph_reserve_scratch(graph, most * sizeof(struct ranked));
}

static void scan_part(const struct call *call, size_t task)
{
    const struct anchors *anchors = NODE_STATE(const struct anchors, call->node);
    size_t parts = call->node->outputs[PART_LISTS]->shape.size[1],
           count = sample_values(call->node->inputs[LOGITS]);
    struct shortlist list = {(struct ranked *)call_output(call, PART_LISTS) + task * anchors->most,
                             0, anchors->most};
    shortlist_scan(
        &list, call->kernels, (const float *)call_input(call, LOGITS) + task / parts * count,
        share_start(count, parts, task % parts), share_start(count, parts, task % parts + 1),
        anchors->floor > 0 ? logf(anchors->floor / (1 - anchors->floor)) : -INFINITY);
    while (list.count < list.capacity)
        list.items[list.count++].value = -INFINITY;
}

static struct detection decode_candidate(const struct call *call, size_t sample, struct ranked item)
{
    const struct anchors *anchors = NODE_STATE(const struct anchors, call->node);
    const struct tensor *logits = call->node->inputs[LOGITS];
    size_t classes = tensor_channels(logits) / anchors->count, anchor = item.index / classes;
    size_t column = anchor / anchors->count % logits->shape.size[2],
           row = anchor / anchors->count / logits->shape.size[2];
    float x = (float)(column * anchors->stride.width), y = (float)(row * anchors->stride.height);
    struct box shape = anchors->shapes[anchor % anchors->count];
    const float *deltas = (const float *)call_input(call, DELTAS) +
                          sample * sample_values(call->node->inputs[DELTAS]);
    struct box box =
        box_decode((struct box){shape.left + x, shape.top + y, shape.right + x, shape.bottom + y},
                   deltas + 4 * anchor, 1);
    if (anchors->clip)
        box = box_clip(box, (float)anchors->image.width, (float)anchors->image.height);
    if (anchors->floor > 0)
        return (struct detection){box, 1 / (1 + expf(-item.value)), (float)(item.index % classes)};
    return (struct detection){box, item.value, (float)anchors->level};
}

static void merge_parts(const struct call *call, size_t sample)
{
    size_t most = NODE_STATE(const struct anchors, call->node)->most,
           count = call->node->outputs[PART_LISTS]->shape.size[1] * most;
    const struct ranked *items =
        (const struct ranked *)call_output(call, PART_LISTS) + sample * count;
    struct shortlist list = {call->scratch, 0, most};
    for (size_t i = 0; i < count; i++)
        if (items[i].value > -INFINITY)
            shortlist_offer(&list, items[i]);
    shortlist_sort(&list);
    struct detection *output = list_of(call, call->node->outputs[LIST], sample);
    for (size_t i = 0; i < most; i++)
        output[i] = i < list.count ? decode_candidate(call, sample, list.items[i]) : NO_DETECTION;
}

static void run_candidates(const struct node *node, struct session *session)
{
    const size_t *size = node->outputs[PART_LISTS]->shape.size;
    session_tasks(session, node, size[0] * size[1], scan_part);
    session_tasks(session, node, size[0], merge_parts);
}

struct tensor *layer_candidates(struct graph *graph, struct tensor *logits, struct tensor *deltas,
                                const struct anchors *anchors)
{
    static const struct operation operation = {
        .name = "top-k", .compile = compile_candidates, .run = run_candidates};
    graph_require(graph, sample_values(logits) <= UINT32_MAX,
                  "the image is too large for a detector");
    struct node *node = graph_node(graph, &operation);
    *NODE_STATE(struct anchors, node) = *anchors;
    node->inputs[LOGITS] = logits;
    node->inputs[DELTAS] = deltas;
    return node_output(graph, node, LIST, ELEMENT_FLOAT,
                       SHAPE(logits->shape.size[0], anchors->most, DETECTION_FLOATS));
}

struct refinement {
    float floor;
    struct frame image;
    size_t slots; /* for each proposal: no more classes than this can pass */
};

static void refine_proposals(const struct call *call, size_t first, size_t end)
{
    const float shift_weight = 10;
    const struct refinement *refinement = NODE_STATE(const struct refinement, call->node);
    const struct detection *proposals = call_input(call, PROPOSALS);
    size_t classes = tensor_channels(call->node->inputs[LOGITS]) - 1;
    float *chances = call->scratch;
    for (size_t row = first; row < end; row++) {
        struct detection *output =
            (struct detection *)call_output(call, LIST) + row * refinement->slots;
        const float *deltas = (const float *)call_input(call, DELTAS) + row * classes * 4;
        call->kernels->rows->activate((const float *)call_input(call, LOGITS) + row * (classes + 1),
                                      chances, classes + 1, ACTIVATION_NONE);
        call->kernels->rows->softmax(chances, classes + 1, 1);
        size_t used = 0;
        for (size_t kind = 0;
             proposals[row].kind >= 0 && kind < classes && used < refinement->slots; kind++)
            if (chances[kind] > refinement->floor)
                output[used++] = (struct detection){
                    box_clip(box_decode(proposals[row].box, deltas + 4 * kind, shift_weight),
                             (float)refinement->image.width, (float)refinement->image.height),
                    chances[kind], (float)kind};
        while (used < refinement->slots)
            output[used++] = NO_DETECTION;
    }
}

static void run_refine(const struct node *node, struct session *session)
{
    session_ranges(session, node, tensor_rows(node->inputs[PROPOSALS]), refine_proposals);
}

struct tensor *layer_refine(struct graph *graph, struct tensor *proposals, struct tensor *logits,
                            struct tensor *deltas, float floor, struct frame image)
{
    static const struct operation operation = {.name = "refine", .run = run_refine};
    struct node *node = graph_node(graph, &operation);
    size_t slots = (size_t)fmin((double)tensor_channels(logits) - 1, ceil(1.0 / floor));
    *NODE_STATE(struct refinement, node) = (struct refinement){floor, image, slots};
    graph_reserve_scratch(graph, tensor_channels(logits) * sizeof(float));
    node->inputs[LOGITS] = logits;
    node->inputs[DELTAS] = deltas;
    node->inputs[PROPOSALS] = proposals;
    return node_output(
        graph, node, LIST, ELEMENT_FLOAT,
        SHAPE(proposals->shape.size[0], proposals->shape.size[1] * slots, DETECTION_FLOATS));
}

/* The lists are equally long, so an index names a list and a row. */
static void suppress_sample(const struct call *call, size_t sample)
{
    const struct suppression *suppression = NODE_STATE(const struct suppression, call->node);
    struct tensor *const *lists = call->node->inputs;
    size_t rows = lists[0]->shape.size[1], count = 0;
    struct shortlist order = {call->scratch, 0, rows * MOST_LEVELS};
    for (size_t list = 0; lists[list]; list++) {
        const struct detection *candidates = list_of(call, lists[list], sample);
        for (size_t row = 0; row < rows; row++)
            if (candidates[row].kind >= 0 &&
                !(suppression->proposals && box_is_empty(candidates[row].box)))
                shortlist_offer(
                    &order, (struct ranked){candidates[row].score, (unsigned)(list * rows + row)});
    }
    shortlist_sort(&order);
    struct detection *kept = list_of(call, call->node->outputs[LIST], sample);
    for (size_t i = 0; rows && i < order.count && count < suppression->most; i++) {
        size_t index = order.items[i].index;
        const struct detection *candidate =
            list_of(call, lists[index / rows], sample) + index % rows;
        if (!detection_is_suppressed(candidate, kept, count, suppression->overlap))
            kept[count++] = *candidate;
    }
    for (size_t i = 0; i < suppression->most; i++) {
        if (i >= count)
            kept[i] = NO_DETECTION;
        else if (suppression->proposals)
            kept[i].kind = 0;
    }
}

static void run_suppress(const struct node *node, struct session *session)
{
    session_tasks(session, node, node->outputs[LIST]->shape.size[0], suppress_sample);
}

struct tensor *layer_suppress(struct graph *graph, struct tensor *const *lists, size_t count,
                              struct suppression suppression)
{
    static const struct operation operation = {.name = "nms", .run = run_suppress};
    struct node *node = graph_node(graph, &operation);
    *NODE_STATE(struct suppression, node) = suppression;
    for (size_t i = 0; i < count; i++)
        node->inputs[i] = lists[i];
    graph_reserve_scratch(graph, lists[0]->shape.size[1] * MOST_LEVELS * sizeof(struct ranked));
    return node_output(graph, node, LIST, ELEMENT_FLOAT,
                       SHAPE(lists[0]->shape.size[0], suppression.most, DETECTION_FLOATS));
}

struct rescaling {
    struct frame image, original;
    bool drop_empty;
};

static void run_rescale(const struct node *node, struct session *session)
{
    const struct rescaling *rescaling = NODE_STATE(const struct rescaling, node);
    const struct detection *input = session_data(session, node->inputs[0]);
    struct detection *output = session_data(session, node->outputs[LIST]);
    float width = (float)rescaling->original.width, height = (float)rescaling->original.height;
    float x = width / (float)rescaling->image.width, y = height / (float)rescaling->image.height;
    for (size_t row = 0; row < tensor_rows(node->inputs[0]); row++) {
        struct box box = input[row].box;
        output[row] = input[row];
        output[row].box = box_clip(
            (struct box){box.left * x, box.top * y, box.right * x, box.bottom * y}, width, height);
        if (rescaling->drop_empty && box_is_empty(output[row].box))
            output[row] = NO_DETECTION;
    }
}

struct tensor *layer_rescale(struct graph *graph, struct tensor *detections, struct frame image,
                             struct frame original, bool drop_empty)
{
    static const struct operation operation = {.name = "rescale", .run = run_rescale};
    struct node *node = graph_node(graph, &operation);
    *NODE_STATE(struct rescaling, node) = (struct rescaling){image, original, drop_empty};
    node->inputs[0] = detections;
    return node_output(graph, node, LIST, ELEMENT_FLOAT, detections->shape);
}
