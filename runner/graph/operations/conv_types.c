/* Which number type a convolution or linear layer computes in, and how its integers are scaled. */
#include "runner/graph/operations/conv.h"

/* With fewer inputs or outputs, a product costs too little for its rounding to pay. */
enum { FEWEST_NARROWED = 16 };

static enum number_type float_type(const struct convolution *convolution, bool bfloat_weights)
{
    bool product = convolution_is_pointwise(convolution) && !convolution->group_width;
    return bfloat_weights && product ? NUMBER_BF16_WEIGHTS : NUMBER_FP32;
}

enum number_type conv_wanted_type(const struct graph *graph, const struct convolution *convolution,
                                  const struct conv_spec *spec, bool linear)
{
    size_t narrowest = smaller(convolution->in_channels, convolution->out_channels);
    if (spec->rounding == ROUNDING_NONE)
        return NUMBER_FP32;
    if (graph->precision == PRECISION_FP32 || (linear && narrowest < FEWEST_NARROWED))
        return float_type(convolution, graph->checkpoint_type == NUMBER_BF16);
    if (graph->precision == PRECISION_BF16)
        return NUMBER_BF16;
    bool grouped = graph->precision == PRECISION_INT4 && linear &&
                   spec->rounding != ROUNDING_8_BITS && convolution->in_channels % GROUP_DEPTH == 0;
    return grouped ? NUMBER_INT4 : NUMBER_INT8;
}

static struct convolution planned_in(enum number_type type, const struct conv *conv,
                                     const struct machine *machine)
{
    struct convolution planned = conv->convolution;
    planned.type = type;
    convolution_plan(&planned, conv->activation, machine);
    return planned;
}

/* Where a map is too small for Winograd's large tiles, the smallest tiles multiply in BF16. */
static bool wants_bf16_planes(const struct conv *conv, const struct convolution *in_fp32,
                              const struct machine *machine)
{
    const double least_saving = 3.5;
    struct convolution direct = planned_in(NUMBER_BF16, conv, machine);
    return in_fp32->tile_side && !in_fp32->group_width &&
           least_saving * in_fp32->executed_macs > direct.executed_macs;
}

void conv_settle_type(struct node *node, struct graph *graph)
{
    struct conv *conv = NODE_STATE(struct conv, node);
    struct convolution *convolution = &conv->convolution;
    const struct kernel_set *kernels = graph->machine.kernels;
    bool usable = convolution_can_use(convolution, convolution->type, kernels);
    if (convolution->type != NUMBER_BF16) {
        graph_require(graph, usable, "the %s kernels cannot compute in %s; leave out --kernels",
                      kernels->name, number_facts[convolution->type].name);
        return;
    }
    if (usable) {
        /* FP32's strips of narrow groups save more than BF16 can, and so does Winograd. */
        struct convolution in_fp32 = planned_in(NUMBER_FP32, conv, &graph->machine);
        if (in_fp32.algorithm == &algorithm_direct)
            return;
        convolution->bf16_planes = wants_bf16_planes(conv, &in_fp32, &graph->machine);
    }
    convolution->type = float_type(convolution, true);
    node->inputs[CONV_INPUT] = node->inputs[CONV_INPUT]->producer->inputs[0];
}

bool conv_is_calibrated(const struct node *node)
{
    const struct convolution *convolution = &NODE_STATE(const struct conv, node)->convolution;
    return node_is_conv(node) && convolution->type == NUMBER_INT8 && !convolution->by_row;
}

size_t conv_column_bytes(const struct conv *conv)
{
    size_t arrays = conv->convolution.type == NUMBER_INT8 ? 5 : 1;
    return arrays * round_up(conv->convolution.out_channels, LINE_FLOATS) * sizeof(float);
}

struct conv_columns conv_columns(const struct conv *conv, const struct graph *graph)
{
    float *first = (float *)(graph->weights.data + conv->columns_offset);
    size_t length = round_up(conv->convolution.out_channels, LINE_FLOATS);
    if (conv->convolution.type != NUMBER_INT8)
        return (struct conv_columns){.biases = first, .own_biases = first};
    return (struct conv_columns){.biases = first,
                                 .factors = first + length,
                                 .weight_sums = (int32_t *)(first + 2 * length),
                                 .own_biases = first + 3 * length,
                                 .weight_scales = first + 4 * length};
}

static struct quantisation quantisation_or_none(const struct tensor *tensor)
{
    return tensor && tensor_is_calibrated(tensor) ? tensor->quantisation
                                                  : (struct quantisation){1, 0};
}

void conv_rescale(const struct node *node, const struct graph *graph)
{
    const struct conv *conv = NODE_STATE(const struct conv, node);
    struct conv_columns columns = conv_columns(conv, graph);
    struct quantisation input = quantisation_or_none(node->inputs[CONV_INPUT]),
                        addend = quantisation_or_none(node->inputs[CONV_ADDEND]),
                        output = quantisation_or_none(node->outputs[CONV_OUTPUT]);
    for (size_t i = 0; columns.factors && i < conv->convolution.out_channels; i++) {
        double step = (double)columns.weight_scales[i] * input.scale;
        double zeros =
            step * input.zero * columns.weight_sums[i] + (double)addend.zero * addend.scale;
        columns.factors[i] = (float)(step / output.scale);
        columns.biases[i] = (float)((columns.own_biases[i] - zeros) / output.scale + output.zero);
    }
}

struct scaling conv_scaling(const struct node *node, struct conv_columns columns)
{
    const struct tensor *addend = node->inputs[CONV_ADDEND], *output = node->outputs[CONV_OUTPUT];
    return (struct scaling){
        .columns = columns.factors,
        .weight_sums = columns.weight_sums,
        .addend = quantisation_or_none(addend).scale / quantisation_or_none(output).scale,
        .addend_type = addend ? addend->type : NUMBER_FP32,
        .output_type = output->type,
    };
}
