/* Layers that only move values. */
#include "runner/graph/operations/shared.h"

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
