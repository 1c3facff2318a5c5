#include "runner/graph/narrowing.h"

#include "runner/graph/operations/conv.h"

static bool reads(const struct node *node, const struct tensor *tensor)
{
    for (size_t i = 0; node->operation && i < NODE_INPUTS; i++)
        if (node->inputs[i] == tensor)
            return true;
    return false;
}

static bool takes_bytes(const struct node *reader)
{
    if (reader->operation == &operation_narrow)
        return tensor_is_calibrated(reader->outputs[0]);
    /* Its input comes through a conversion, so what it reads directly is an addend. */
    return conv_is_calibrated(reader);
}

/* A max pool passes bytes on, so its readers count too. */
static bool all_take_bytes(const struct graph *graph, const struct tensor *tensor)
{
    while (tensor && tensor->role == ROLE_INNER) {
        const struct tensor *pooled = NULL;
        for (const struct node *node = tensor->producer; node < graph->nodes + graph->node_count;
             node++) {
            if (!reads(node, tensor) || takes_bytes(node))
                continue;
            if (node->operation != &operation_max_pool || pooled)
                return false;
            pooled = node->outputs[0];
        }
        tensor = pooled;
    }
    return !tensor;
}

static bool makes_bytes(const struct graph *graph, const struct node *node)
{
    if (node->operation == &operation_max_pool)
        return tensor_is_calibrated(node->inputs[0]);
    if (node->operation && node->operation->quantises_output)
        return all_take_bytes(graph, node->outputs[0]);
    return conv_is_calibrated(node) &&
           NODE_STATE(const struct conv, node)->activation <= ACTIVATION_RELU &&
           all_take_bytes(graph, node->outputs[0]);
}

static bool is_bf16_conv(const struct node *node)
{
    return node_is_conv(node) &&
           NODE_STATE(const struct conv, node)->convolution.type == NUMBER_BF16;
}

/* Its readers must be conversions to BF16, or BF16 layers that add it. */
static bool makes_bf16(const struct graph *graph, const struct node *node)
{
    const struct tensor *output = node->outputs[0];
    if (!is_bf16_conv(node) || NODE_STATE(const struct conv, node)->activation > ACTIVATION_RELU ||
        output->role != ROLE_INNER)
        return false;
    for (const struct node *reader = node; reader < graph->nodes + graph->node_count; reader++) {
        if (reads(reader, output) && !is_bf16_conv(reader) &&
            !(reader->operation == &operation_narrow && reader->outputs[0]->type == NUMBER_BF16))
            return false;
    }
    return true;
}

/* A table's rows are quantised just as a linear layer's inputs are, so they can pass as they are.
 */
static void pass_rows_on(const struct graph *graph, const struct node *gather)
{
    struct tensor *rows = gather->outputs[0];
    for (const struct node *node = gather; node < graph->nodes + graph->node_count; node++)
        if (reads(node, rows) &&
            !(node->operation == &operation_narrow && node->outputs[0]->by_row))
            return;
    if (graph->precision == PRECISION_INT8 && rows->role == ROLE_INNER) {
        rows->type = NUMBER_INT8;
        rows->by_row = true;
    }
}

/* Gives whether any node still reads the conversion's output. */
static bool bypass_if_needless(struct graph *graph, struct node *narrow)
{
    bool needless = narrow->inputs[0]->type == narrow->outputs[0]->type, needed = false;
    for (struct node *node = narrow + 1; node < graph->nodes + graph->node_count; node++) {
        if (!reads(node, narrow->outputs[0]))
            continue;
        if (needless)
            node->inputs[CONV_INPUT] = narrow->inputs[0];
        needed = !needless;
    }
    return needed;
}

void narrowing_settle(struct graph *graph)
{
    struct node *end = graph->nodes + graph->node_count;
    for (struct node *node = graph->nodes; node < end; node++)
        if (node_is_conv(node))
            conv_settle_type(node, graph);
    for (struct node *node = graph->nodes; node < end && !graph->for_calibration; node++)
        if (makes_bytes(graph, node))
            node->outputs[0]->type = NUMBER_INT8;
        else if (makes_bf16(graph, node))
            node->outputs[0]->type = NUMBER_BF16;
    for (struct node *node = graph->nodes; node < end; node++)
        if (node->operation == &operation_gather)
            pass_rows_on(graph, node);
    for (struct node *node = graph->nodes; node < end; node++)
        if (node->operation == &operation_narrow && !bypass_if_needless(graph, node))
            node->operation = NULL;
}
