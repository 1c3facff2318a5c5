/* Convolution and linear layers, with the additions and activations that follow them. */
#include "runner/graph/operations/conv.h"

#include <math.h>

static bool absorb(struct node *node, const struct node *reader, struct tensor *operand)
{
    struct conv *conv = NODE_STATE(struct conv, node);
    if (conv->activation != ACTIVATION_NONE)
        return false;
    if (reader->operation == &operation_activation)
        conv->activation = *NODE_STATE(const enum activation, reader);
    else if (reader->operation == &operation_add && !node->inputs[CONV_ADDEND])
        node->inputs[CONV_ADDEND] = operand;
    else
        return false;
    return true;
}

static void reserve_weights(struct node *node, struct graph *graph)
{
    struct conv *conv = NODE_STATE(struct conv, node);
    const struct convolution *convolution = &conv->convolution;
    for (const struct node *earlier = graph->nodes; earlier < node && !conv->borrowed; earlier++) {
        const struct conv *other = NODE_STATE(const struct conv, earlier);
        if (earlier->operation == node->operation && other->weight == conv->weight &&
            other->convolution.tile_side == convolution->tile_side &&
            other->convolution.gemm == convolution->gemm) {
            conv->packed_offset = other->packed_offset;
            conv->columns_offset = other->columns_offset;
            conv->borrowed = true;
        }
    }
    if (!conv->borrowed || conv_is_calibrated(node))
        conv->columns_offset = graph_reserve_weights(graph, conv_column_bytes(conv));
    if (!conv->borrowed)
        conv->packed_offset = graph_reserve_weights(graph, convolution_packed_bytes(convolution));
}

static void compile(struct node *node, struct graph *graph)
{
    struct conv *conv = NODE_STATE(struct conv, node);
    struct convolution *convolution = &conv->convolution;
    convolution_plan(convolution, conv->activation, &graph->machine);
    node->executed_macs = node->macs > 0 ? convolution->executed_macs : 0;
    node->gemm = graph->machine.kernels->gemms[convolution_product_type(convolution)];
    node->weight_bytes = convolution_packed_bytes(convolution);
    graph_reserve_scratch(graph, convolution->scratch_bytes);
    if (convolution->workspace_bytes)
        node_output(graph, node, CONV_WORKSPACE, ELEMENT_BYTE, SHAPE(convolution->workspace_bytes));
    reserve_weights(node, graph);
}

static struct convolution_data data_of(const struct call *call)
{
    const struct conv *conv = NODE_STATE(const struct conv, call->node);
    const char *weights = call->session->graph->weights.data;
    const struct tensor *input = call->node->inputs[CONV_INPUT];
    struct conv_columns columns = conv_columns(conv, call->session->graph);
    return (struct convolution_data){
        .input = call_input(call, CONV_INPUT),
        .packed = weights + conv->packed_offset,
        .output = call_output(call, CONV_OUTPUT),
        .workspace = call_output(call, CONV_WORKSPACE),
        .epilogue = {columns.biases, call_input(call, CONV_ADDEND), conv->activation},
        .scaling = conv_scaling(call->node, columns),
        .padding = tensor_is_calibrated(input) ? (uint8_t)input->quantisation.zero : 0,
    };
}

static void run_first_task(const struct call *call, size_t task)
{
    const struct convolution *convolution = &NODE_STATE(const struct conv, call->node)->convolution;
    struct convolution_data data = data_of(call);
    convolution->algorithm->run_first(convolution, &data, task, call->scratch);
}

static void run_task(const struct call *call, size_t task)
{
    const struct convolution *convolution = &NODE_STATE(const struct conv, call->node)->convolution;
    struct convolution_data data = data_of(call);
    convolution->algorithm->run(convolution, &data, task, call->scratch);
}

static void run(const struct node *node, struct session *session)
{
    const struct convolution *convolution = &NODE_STATE(const struct conv, node)->convolution;
    session_tasks(session, node, convolution->first_tasks, run_first_task);
    session_tasks(session, node, convolution->tasks, run_task);
}

static struct name variant(const struct node *node)
{
    const struct convolution *convolution = &NODE_STATE(const struct conv, node)->convolution;
    const char *grouped = convolution->group_width ? "grouped " : "";
    if (convolution->tile_side)
        return name_format("%swinograd F(%zu,3)", grouped, convolution->tile_side);
    return name_format("%s%s %zux%zu", grouped, convolution->algorithm->name,
                       convolution->window.kernel[HEIGHT], convolution->window.kernel[WIDTH]);
}

static const struct operation operation_convolution = {.name = "convolution",
                                                       .absorb = absorb,
                                                       .compile = compile,
                                                       .load = conv_load,
                                                       .run = run,
                                                       .verify = conv_verify,
                                                       .variant = variant};
static const struct operation operation_linear = {.name = "linear",
                                                  .absorb = absorb,
                                                  .compile = compile,
                                                  .load = conv_load,
                                                  .run = run,
                                                  .verify = conv_verify};

bool node_is_conv(const struct node *node)
{
    return node->operation == &operation_convolution || node->operation == &operation_linear;
}

static void declare_norm(struct graph *graph, struct conv *conv, const char *name, bool frozen)
{
    static const char *const leaves[NORM_PARTS] = {"weight", "bias", "running_mean", "running_var"};
    static const struct seeding seedings[NORM_PARTS] = {{1, 0.2F}, {0, 0.1F}, {0, 0.1F}, {1, 0.2F}};
    for (size_t part = 0; part < NORM_PARTS; part++) {
        struct parameter *parameter = graph_parameter(
            graph, name, leaves[part], SHAPE(conv->convolution.out_channels), seedings[part]);
        parameter->origin = frozen || part >= NORM_MEAN ? ORIGIN_FROZEN : ORIGIN_TRAINED;
        conv->norm[part] = parameter;
    }
}

static struct parameter *declare(struct graph *graph, const char *module, const char *leaf,
                                 const char *whole_name, struct shape shape, struct seeding seeding)
{
    return graph_parameter(graph, whole_name ? whole_name : module, whole_name ? NULL : leaf, shape,
                           seeding);
}

/* A `linear` layer's inputs are quantised by row as it runs, and a convolution's are calibrated. */
static struct tensor *add_conv(struct graph *graph, struct tensor *input, const char *name,
                               const struct conv_spec *spec, const struct window *window,
                               struct shape weight_shape, struct shape output_shape, bool linear)
{
    struct convolution convolution = {
        .window = *window,
        .in_channels = tensor_channels(input),
        .out_channels = output_shape.size[output_shape.rank - 1],
        .group_width = spec->groups > 1 ? weight_shape.size[1] : 0,
    };
    convolution.type = conv_wanted_type(graph, &convolution, spec, linear);
    convolution.by_row = linear && convolution.type >= NUMBER_INT8;
    if (convolution.type >= NUMBER_BF16)
        input = layer_narrow(graph, input, convolution.type, convolution.by_row);
    struct node *node =
        graph_node(graph, weight_shape.rank == 2 ? &operation_linear : &operation_convolution);
    struct conv *conv = NODE_STATE(struct conv, node);
    conv->convolution = convolution;
    double fan_in = (double)convolution_filter_size(&conv->convolution);
    float spread = (float)((spec->gain > 0 ? spec->gain : 1) * sqrt(3 / fan_in));
    conv->weight = declare(graph, name, "weight", spec->weight_name, weight_shape,
                           (struct seeding){0, spread});
    conv->weight->type = graph->checkpoint_type;
    if (spec->bias)
        conv->bias = declare(graph, name, "bias", spec->bias_name, SHAPE(spec->channels),
                             (struct seeding){spec->bias_centre, 0.1F});
    if (spec->norm)
        declare_norm(graph, conv, spec->norm, spec->frozen);
    node->inputs[CONV_INPUT] = input;
    struct tensor *output = node_output(graph, node, CONV_OUTPUT, ELEMENT_FLOAT, output_shape);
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
                                 struct conv_spec spec)
{
    struct window window = window_over(input, spec.kernel, larger(1, spec.stride));
    size_t channels = tensor_channels(input), width = channels / larger(1, spec.groups);
    graph_require(graph,
                  spec.groups <= 1 ||
                      (width * spec.groups == channels && spec.channels == channels &&
                       (width & (width - 1)) == 0 && channels % 16 == 0),
                  "%s: a grouped convolution needs a multiple of 16 channels, and a power of two "
                  "of them in each group; check --set",
                  name);
    return add_conv(graph, input, name, &spec, &window,
                    kernel_shape(input, spec.channels, width, spec.kernel),
                    window_shape(&window, input, spec.channels), false);
}

static struct tensor *add_gemm(struct graph *graph, struct tensor *input, const char *name,
                               const struct conv_spec *spec, struct shape weight_shape,
                               size_t channels)
{
    struct tensor rows = {.shape = SHAPE(1, tensor_rows(input), tensor_channels(input))};
    struct window window = window_over(&rows, 1, 1);
    struct shape output_shape = input->shape;
    output_shape.size[output_shape.rank - 1] = channels;
    return add_conv(graph, input, name, spec, &window, weight_shape, output_shape, true);
}

struct tensor *layer_linear(struct graph *graph, struct tensor *input, const char *name,
                            struct conv_spec spec)
{
    return add_gemm(graph, input, name, &spec, SHAPE(spec.channels, tensor_channels(input)),
                    spec.channels);
}

struct tensor *layer_flat_linear(struct graph *graph, struct tensor *input, const char *name,
                                 struct conv_spec spec)
{
    const size_t *size = input->shape.size;
    struct window window = {
        size[0], {1, size[1], size[2]}, {1, 1, 1}, {1, size[1], size[2]}, {1, 1, 1}, {0}};
    return add_conv(graph, input, name, &spec, &window,
                    SHAPE(spec.channels, size[1] * size[2] * size[3]),
                    SHAPE(size[0], spec.channels), false);
}

struct tensor *layer_project_patches(struct graph *graph, struct tensor *image, const char *name,
                                     struct frame patch, struct conv_spec spec)
{
    struct shape weights = SHAPE(spec.channels, image->shape.size[1], patch.height, patch.width);
    return add_gemm(graph, layer_cut_patches(graph, image, patch), name, &spec, weights,
                    spec.channels);
}

struct tensor *layer_formula(struct graph *graph, struct tensor *input, const char *name,
                             size_t channels,
                             float (*formula)(const struct shape *shape, size_t index))
{
    struct tensor *output = layer_linear(
        graph, input, name, (struct conv_spec){.channels = channels, .rounding = ROUNDING_NONE});
    struct parameter *weight = NODE_STATE(struct conv, output->producer)->weight;
    weight->origin = ORIGIN_COMPUTED;
    weight->formula = formula;
    output->producer->macs = 0;
    return output;
}

struct tensor *conv_spread(struct graph *graph, struct tensor *input, const char *name,
                           struct conv_spec spec, size_t taps)
{
    spec.bias = false;
    struct tensor *output =
        add_gemm(graph, input, name, &spec,
                 kernel_shape(input, tensor_channels(input), spec.channels, spec.kernel),
                 taps * spec.channels);
    NODE_STATE(struct conv, output->producer)->transposed_taps = taps;
    return output;
}
