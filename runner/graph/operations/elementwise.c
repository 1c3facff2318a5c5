/* Sums, products and activations that no convolution took over. */
#include "runner/graph/operations/shared.h"

static void combine_rows(const struct call *call, size_t first, size_t end)
{
    const struct row_kernels *rows = call->kernels->rows;
    size_t channels = tensor_channels(call->node->outputs[0]), at = first * channels;
    const float *a = call_input(call, 0), *b = call_input(call, 1);
    float *output = call_output(call, 0);
    (call->node->operation == &operation_add ? rows->add : rows->times)(a + at, b + at, output + at,
                                                                        (end - first) * channels);
}

static void run_combination(const struct node *node, struct session *session)
{
    session_ranges(session, node, tensor_rows(node->outputs[0]), combine_rows);
}

static struct tensor *combine(struct graph *graph, const struct operation *operation,
                              struct tensor *a, struct tensor *b)
{
    graph_require(graph, shape_equal(&a->shape, &b->shape), "cannot %s shapes %s and %s",
                  operation->name, shape_text(a->shape.size, a->shape.rank).text,
                  shape_text(b->shape.size, b->shape.rank).text);
    struct node *node = graph_node(graph, operation);
    node->inputs[0] = a;
    node->inputs[1] = b;
    return node_output(graph, node, 0, ELEMENT_FLOAT, a->shape);
}

const struct operation operation_add = {.name = "add", .run = run_combination};

struct tensor *layer_add(struct graph *graph, struct tensor *a, struct tensor *b)
{
    return combine(graph, &operation_add, a, b);
}

struct tensor *layer_times(struct graph *graph, struct tensor *a, struct tensor *b)
{
    static const struct operation operation = {.name = "multiply", .run = run_combination};
    return combine(graph, &operation, a, b);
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
