/* Convolution and linear layers, with the additions and activations that follow them. */
#include "runner/graph/operations/filter.h"

#include <math.h>

static bool absorb(struct node *node, const struct node *reader, struct tensor *operand)
{
    struct filter *filter = NODE_STATE(struct filter, node);
    if (filter->activation != ACTIVATION_NONE)
        return false;
    if (reader->operation == &operation_activation)
        filter->activation = *NODE_STATE(const enum activation, reader);
    else if (reader->operation == &operation_add && !node->inputs[FILTER_ADDEND])
        node->inputs[FILTER_ADDEND] = operand;
    else
        return false;
    return true;
}

static void reserve_weights(struct node *node, struct graph *graph)
{
    struct filter *filter = NODE_STATE(struct filter, node);
    for (const struct node *earlier = graph->nodes; earlier < node; earlier++) {
        const struct filter *other = NODE_STATE(const struct filter, earlier);
        if (earlier->operation == node->operation && other->weight == filter->weight &&
            other->convolution.algorithm == filter->convolution.algorithm) {
            filter->packed_offset = other->packed_offset;
            filter->bias_offset = other->bias_offset;
            filter->borrowed = true;
            return;
        }
    }
    const struct convolution *convolution = &filter->convolution;
    filter->bias_offset = graph_reserve_weights(graph, convolution->out_channels * sizeof(float));
    filter->packed_offset =
        graph_reserve_weights(graph, convolution_packed_floats(convolution) * sizeof(float));
}

static void compile(struct node *node, struct graph *graph)
{
    struct filter *filter = NODE_STATE(struct filter, node);
    struct convolution *convolution = &filter->convolution;
    convolution_plan(convolution, filter->activation, &graph->machine);
    node->executed_macs = convolution->executed_macs;
    graph_reserve_scratch(graph, convolution->scratch_bytes);
    if (convolution->workspace_floats)
        node_output(graph, node, FILTER_WORKSPACE, ELEMENT_FLOAT,
                    SHAPE(convolution->workspace_floats));
    reserve_weights(node, graph);
}

static struct convolution_data data_of(const struct call *call)
{
    const struct filter *filter = NODE_STATE(const struct filter, call->node);
    const char *weights = call->session->graph->weights.data;
    return (struct convolution_data){
        .input = call_input(call, FILTER_INPUT),
        .packed = (const float *)(weights + filter->packed_offset),
        .output = call_output(call, FILTER_OUTPUT),
        .workspace = call_output(call, FILTER_WORKSPACE),
        .epilogue = {(const float *)(weights + filter->bias_offset),
                     call_input(call, FILTER_ADDEND), filter->activation},
    };
}

static void run_first_task(const struct call *call, size_t task)
{
    const struct convolution *convolution =
        &NODE_STATE(const struct filter, call->node)->convolution;
    struct convolution_data data = data_of(call);
    convolution->algorithm->run_first(convolution, &data, task, call->scratch);
}

static void run_task(const struct call *call, size_t task)
{
    const struct convolution *convolution =
        &NODE_STATE(const struct filter, call->node)->convolution;
    struct convolution_data data = data_of(call);
    convolution->algorithm->run(convolution, &data, task, call->scratch);
}

static void run(const struct node *node, struct session *session)
{
    const struct convolution *convolution = &NODE_STATE(const struct filter, node)->convolution;
    session_tasks(session, node, convolution->first_tasks, run_first_task);
    session_tasks(session, node, convolution->tasks, run_task);
}

static const struct operation operation_convolution = {"convolution", absorb, compile,
                                                       filter_load,   run,    filter_verify};
static const struct operation operation_linear = {"linear",    absorb, compile,
                                                  filter_load, run,    filter_verify};

static void declare_norm(struct graph *graph, struct filter *filter, const char *name)
{
    static const char *const leaves[NORM_PARTS] = {"weight", "bias", "running_mean", "running_var"};
    static const struct seeding seedings[NORM_PARTS] = {{1, 0.2F}, {0, 0.1F}, {0, 0.1F}, {1, 0.2F}};
    for (size_t part = 0; part < NORM_PARTS; part++) {
        struct parameter *parameter = graph_parameter(
            graph, name, leaves[part], SHAPE(filter->convolution.out_channels), seedings[part]);
        parameter->statistic = part >= NORM_MEAN;
        filter->norm[part] = parameter;
    }
}

static struct tensor *add_filter(struct graph *graph, struct tensor *input, const char *name,
                                 const struct filters *filters, const struct window *window,
                                 struct shape weight_shape, struct shape output_shape)
{
    struct node *node =
        graph_node(graph, weight_shape.rank == 2 ? &operation_linear : &operation_convolution);
    struct filter *filter = NODE_STATE(struct filter, node);
    filter->convolution = (struct convolution){.window = *window,
                                               .in_channels = tensor_channels(input),
                                               .out_channels = filters->channels};
    double fan_in = (double)convolution_filter_size(&filter->convolution);
    float spread = (float)((filters->gain > 0 ? filters->gain : 1) * sqrt(3 / fan_in));
    filter->weight =
        graph_parameter(graph, name, "weight", weight_shape, (struct seeding){0, spread});
    if (filters->bias)
        filter->bias = graph_parameter(graph, name, "bias", SHAPE(filters->channels),
                                       (struct seeding){0, 0.1F});
    if (filters->norm)
        declare_norm(graph, filter, filters->norm);
    node->inputs[FILTER_INPUT] = input;
    struct tensor *output = node_output(graph, node, FILTER_OUTPUT, ELEMENT_FLOAT, output_shape);
    node->macs = (double)shape_count(&output->shape) * fan_in;
    return output;
}

struct tensor *layer_convolution(struct graph *graph, struct tensor *input, const char *name,
                                 struct filters filters)
{
    struct window window = window_over(input, filters.kernel, larger(1, filters.stride));
    struct shape weight_shape = {input->shape.rank, {filters.channels, tensor_channels(input)}};
    for (size_t axis = 2; axis < weight_shape.rank; axis++)
        weight_shape.size[axis] = filters.kernel;
    return add_filter(graph, input, name, &filters, &window, weight_shape,
                      window_shape(&window, input, filters.channels));
}

struct tensor *layer_linear(struct graph *graph, struct tensor *input, const char *name,
                            struct filters filters)
{
    struct tensor rows = {.shape = SHAPE(1, tensor_rows(input), tensor_channels(input))};
    struct window window = window_over(&rows, 1, 1);
    struct shape output_shape = input->shape;
    output_shape.size[output_shape.rank - 1] = filters.channels;
    return add_filter(graph, input, name, &filters, &window,
                      SHAPE(filters.channels, tensor_channels(input)), output_shape);
}
