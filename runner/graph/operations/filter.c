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
            other->convolution.tile_side == filter->convolution.tile_side) {
            filter->packed_offset = other->packed_offset;
            filter->bias_offset = other->bias_offset;
            filter->borrowed = true;
            return;
        }
    }
    const struct convolution *convolution = &filter->convolution;
    filter->bias_offset = graph_reserve_weights(graph, convolution->out_channels * sizeof(float));
    filter->packed_offset = graph_reserve_weights(graph, convolution_packed_bytes(convolution));
}

static void compile(struct node *node, struct graph *graph)
{
    struct filter *filter = NODE_STATE(struct filter, node);
    struct convolution *convolution = &filter->convolution;
    convolution_plan(convolution, filter->activation, &graph->machine);
    node->executed_macs = node->macs > 0 ? convolution->executed_macs : 0;
    node->weight_bytes = convolution_packed_bytes(convolution);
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
        .packed = weights + filter->packed_offset,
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

static struct name variant(const struct node *node)
{
    const struct convolution *convolution = &NODE_STATE(const struct filter, node)->convolution;
    const char *grouped = convolution->group_width ? "grouped " : "";
    if (convolution->tile_side)
        return name_format("%swinograd F(%zu,3)", grouped, convolution->tile_side);
    return name_format("%s%s %zux%zu", grouped, convolution->algorithm->name,
                       convolution->window.kernel[HEIGHT], convolution->window.kernel[WIDTH]);
}

static const struct operation operation_convolution = {
    "convolution", absorb, compile, filter_load, run, filter_verify, variant};
static const struct operation operation_linear = {"linear", absorb,        compile, filter_load,
                                                  run,      filter_verify, NULL};

static void declare_norm(struct graph *graph, struct filter *filter, const char *name, bool frozen)
{
    static const char *const leaves[NORM_PARTS] = {"weight", "bias", "running_mean", "running_var"};
    static const struct seeding seedings[NORM_PARTS] = {{1, 0.2F}, {0, 0.1F}, {0, 0.1F}, {1, 0.2F}};
    for (size_t part = 0; part < NORM_PARTS; part++) {
        struct parameter *parameter = graph_parameter(
            graph, name, leaves[part], SHAPE(filter->convolution.out_channels), seedings[part]);
        parameter->origin = frozen || part >= NORM_MEAN ? ORIGIN_FROZEN : ORIGIN_TRAINED;
        filter->norm[part] = parameter;
    }
}

static struct parameter *declare(struct graph *graph, const char *module, const char *leaf,
                                 const char *whole_name, struct shape shape, struct seeding seeding)
{
    return graph_parameter(graph, whole_name ? whole_name : module, whole_name ? NULL : leaf, shape,
                           seeding);
}

static struct tensor *add_filter(struct graph *graph, struct tensor *input, const char *name,
                                 const struct filters *filters, const struct window *window,
                                 struct shape weight_shape, struct shape output_shape)
{
    struct node *node =
        graph_node(graph, weight_shape.rank == 2 ? &operation_linear : &operation_convolution);
    struct filter *filter = NODE_STATE(struct filter, node);
    filter->convolution = (struct convolution){
        .window = *window,
        .in_channels = tensor_channels(input),
        .out_channels = output_shape.size[output_shape.rank - 1],
        .group_width = filters->groups > 1 ? weight_shape.size[1] : 0,
        .bfloat = graph->bfloat && volume(window->kernel) == 1,
    };
    double fan_in = (double)convolution_filter_size(&filter->convolution);
    float spread = (float)((filters->gain > 0 ? filters->gain : 1) * sqrt(3 / fan_in));
    filter->weight = declare(graph, name, "weight", filters->weight_name, weight_shape,
                             (struct seeding){0, spread});
    filter->weight->bfloat = filter->convolution.bfloat;
    if (filters->bias)
        filter->bias = declare(graph, name, "bias", filters->bias_name, SHAPE(filters->channels),
                               (struct seeding){filters->bias_centre, 0.1F});
    if (filters->norm)
        declare_norm(graph, filter, filters->norm, filters->frozen);
    node->inputs[FILTER_INPUT] = input;
    struct tensor *output = node_output(graph, node, FILTER_OUTPUT, ELEMENT_FLOAT, output_shape);
    node->macs = (double)shape_count(&output->shape) * fan_in;
    return output;
}

static struct shape kernel_shape(const struct tensor *input, size_t first, size_t second,
                                 size_t kernel)
{
    struct shape shape = {input->shape.rank, {first, second}};
    for (size_t axis = 2; axis < shape.rank; axis++)
        shape.size[axis] = kernel;
    return shape;
}

struct tensor *layer_convolution(struct graph *graph, struct tensor *input, const char *name,
                                 struct filters filters)
{
    struct window window = window_over(input, filters.kernel, larger(1, filters.stride));
    size_t channels = tensor_channels(input), width = channels / larger(1, filters.groups);
    graph_require(graph,
                  filters.groups <= 1 ||
                      (width * filters.groups == channels && filters.channels == channels &&
                       (width & (width - 1)) == 0 && channels % 16 == 0),
                  "%s: groups must share a multiple of 16 channels in powers of two", name);
    return add_filter(graph, input, name, &filters, &window,
                      kernel_shape(input, filters.channels, width, filters.kernel),
                      window_shape(&window, input, filters.channels));
}

static struct tensor *add_product(struct graph *graph, struct tensor *input, const char *name,
                                  const struct filters *filters, struct shape weight_shape,
                                  size_t channels)
{
    struct tensor rows = {.shape = SHAPE(1, tensor_rows(input), tensor_channels(input))};
    struct window window = window_over(&rows, 1, 1);
    struct shape output_shape = input->shape;
    output_shape.size[output_shape.rank - 1] = channels;
    return add_filter(graph, input, name, filters, &window, weight_shape, output_shape);
}

struct tensor *layer_linear(struct graph *graph, struct tensor *input, const char *name,
                            struct filters filters)
{
    return add_product(graph, input, name, &filters,
                       SHAPE(filters.channels, tensor_channels(input)), filters.channels);
}

struct tensor *layer_flat_linear(struct graph *graph, struct tensor *input, const char *name,
                                 struct filters filters)
{
    const size_t *size = input->shape.size;
    struct window window = {
        size[0], {1, size[1], size[2]}, {1, 1, 1}, {1, size[1], size[2]}, {1, 1, 1}, {0}};
    return add_filter(graph, input, name, &filters, &window,
                      SHAPE(filters.channels, size[1] * size[2] * size[3]),
                      SHAPE(size[0], filters.channels));
}

struct tensor *layer_formula(struct graph *graph, struct tensor *input, const char *name,
                             size_t channels,
                             float (*formula)(const struct shape *shape, size_t index))
{
    struct tensor *output =
        layer_linear(graph, input, name, (struct filters){.channels = channels});
    struct parameter *weight = NODE_STATE(struct filter, output->producer)->weight;
    weight->origin = ORIGIN_COMPUTED;
    weight->formula = formula;
    output->producer->macs = 0;
    return output;
}

struct tensor *filter_spread(struct graph *graph, struct tensor *input, const char *name,
                             struct filters filters, size_t taps)
{
    filters.bias = false;
    struct tensor *output =
        add_product(graph, input, name, &filters,
                    kernel_shape(input, tensor_channels(input), filters.channels, filters.kernel),
                    taps * filters.channels);
    NODE_STATE(struct filter, output->producer)->transposed_taps = taps;
    return output;
}
