/* Additions and activations that no filter took over. */
#include "runner/graph/operations/shared.h"

static void add_rows(const struct call *call, size_t first, size_t end)
{
    size_t channels = tensor_channels(call->node->outputs[0]), at = first * channels;
    const float *a = call_input(call, 0), *b = call_input(call, 1);
    float *output = call_output(call, 0);
    call->kernels->rows->add(a + at, b + at, output + at, (end - first) * channels);
}

static void run_add(const struct node *node, struct session *session)
{
    session_ranges(session, node, tensor_rows(node->outputs[0]), add_rows);
}

const struct operation operation_add = {.name = "add", .run = run_add};

struct tensor *layer_add(struct graph *graph, struct tensor *a, struct tensor *b)
{
    graph_require(graph, shape_equal(&a->shape, &b->shape), "cannot add shapes %s and %s",
                  shape_text(a->shape.size, a->shape.rank).text,
                  shape_text(b->shape.size, b->shape.rank).text);
    struct node *node = graph_node(graph, &operation_add);
    node->inputs[0] = a;
    node->inputs[1] = b;
    return node_output(graph, node, 0, ELEMENT_FLOAT, a->shape);
}

static void activate_rows(const struct call *call, size_t first, size_t end)
{
    size_t channels = tensor_channels(call->node->outputs[0]), at = first * channels;
    const float *input = call_input(call, 0);
    float *output = call_output(call, 0);
    call->kernels->rows->activate(input + at, output + at, (end - first) * channels,
                                  *NODE_STATE(const enum activation, call->node));
}

static void run_activation(const struct node *node, struct session *session)
{
    session_ranges(session, node, tensor_rows(node->outputs[0]), activate_rows);
}

const struct operation operation_activation = {.name = "activation", .run = run_activation};

struct tensor *layer_activation(struct graph *graph, struct tensor *input,
                                enum activation activation)
{
    struct node *node = graph_node(graph, &operation_activation);
    *NODE_STATE(enum activation, node) = activation;
    node->inputs[0] = input;
    return node_output(graph, node, 0, ELEMENT_FLOAT, input->shape);
}

struct tensor *layer_relu(struct graph *graph, struct tensor *input)
{
    return layer_activation(graph, input, ACTIVATION_RELU);
}
