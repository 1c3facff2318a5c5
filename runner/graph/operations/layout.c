/* Layers that only move values. */
#include "runner/graph/operations/shared.h"

#include <string.h>

static void interleave_pixels(const struct call *call, size_t first, size_t end)
{
    const struct tensor *tensor = call->node->outputs[0];
    size_t channels = tensor_channels(tensor), pixels = tensor_rows(tensor) / tensor->shape.size[0];
    const float *input = call_input(call, 0);
    float *output = call_output(call, 0);
    for (size_t i = first, sample = first / pixels; i < end; i++) {
        sample += i == (sample + 1) * pixels;
        const float *planes = input + sample * (channels - 1) * pixels + i;
        for (size_t channel = 0; channel < channels; channel++)
            output[i * channels + channel] = planes[channel * pixels];
    }
}

static void run_channels_last(const struct node *node, struct session *session)
{
    session_ranges(session, node, tensor_rows(node->outputs[0]), interleave_pixels);
}

struct tensor *layer_channels_last(struct graph *graph, struct tensor *input)
{
    static const struct operation operation = {.name = "channels-last", .run = run_channels_last};
    struct node *node = graph_node(graph, &operation);
    struct shape shape = input->shape;
    for (size_t axis = 1; axis + 1 < shape.rank; axis++)
        shape.size[axis] = input->shape.size[axis + 1];
    shape.size[shape.rank - 1] = input->shape.size[1];
    node->inputs[0] = input;
    return node_output(graph, node, 0, ELEMENT_FLOAT, shape);
}

static void do_nothing(const struct node *node, struct session *session)
{
    (void)node, (void)session;
}

struct tensor *layer_reshape(struct graph *graph, struct tensor *input, struct shape shape)
{
    static const struct operation operation = {.name = "reshape", .run = do_nothing};
    struct node *node = graph_node(graph, &operation);
    struct tensor *view = node_output(graph, node, 0, input->element, shape);
    graph_require(graph, tensor_bytes(view) == tensor_bytes(input), "cannot reshape %s to %s",
                  shape_text(input->shape.size, input->shape.rank).text,
                  shape_text(shape.size, shape.rank).text);
    node->inputs[0] = input;
    view->base = input->base ? input->base : input;
    return view;
}

/* Where the smaller of a copy's two tensors lies on the larger one's second axis. */
struct part {
    size_t first;
    bool stores;
};

static void copy_rows(const struct call *call, size_t first, size_t end)
{
    const struct part *part = NODE_STATE(const struct part, call->node);
    const struct tensor *input = call->node->inputs[0], *output = call->node->outputs[0];
    const struct tensor *small = part->stores ? input : output,
                        *large = part->stores ? output : input;
    size_t rows = small->shape.size[1], bytes = tensor_bytes(small) / small->shape.size[0] / rows;
    size_t start = part->first + (part->stores ? call->session->turn : 0);
    for (size_t i = first; i < end; i++) {
        size_t at = i / rows * large->shape.size[1] + start + i % rows;
        memcpy((char *)call_output(call, 0) + (part->stores ? at : i) * bytes,
               (const char *)call_input(call, 0) + (part->stores ? i : at) * bytes, bytes);
    }
}

static void run_copy(const struct node *node, struct session *session)
{
    const struct tensor *small =
        NODE_STATE(const struct part, node)->stores ? node->inputs[0] : node->outputs[0];
    session_ranges(session, node, small->shape.size[0] * small->shape.size[1], copy_rows);
}

static struct node *add_copy(struct graph *graph, struct tensor *input, struct part part)
{
    static const struct operation operation = {.name = "copy", .run = run_copy};
    struct node *node = graph_node(graph, &operation);
    *NODE_STATE(struct part, node) = part;
    node->inputs[0] = input;
    return node;
}

struct tensor *layer_slice(struct graph *graph, struct tensor *input, size_t first, size_t count)
{
    struct shape shape = input->shape;
    if (first == 0 && count == shape.size[1])
        return input;
    shape.size[1] = count;
    return node_output(graph, add_copy(graph, input, (struct part){first, false}), 0,
                       input->element, shape);
}

void layer_store(struct graph *graph, struct tensor *input, struct tensor *state, size_t first)
{
    add_copy(graph, input, (struct part){first, true})->outputs[0] = state;
}
