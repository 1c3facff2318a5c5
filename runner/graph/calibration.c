#include "runner/graph/calibration.h"

#include "runner/graph/operations/conv.h"

#include <math.h>
#include <stdlib.h>

/* Means over the times that a node ran. */
struct observation {
    size_t count;
    double low, high;
    double *inputs; /* a convolution's, by channel */
};

struct calibration {
    size_t node_count;
    struct observation nodes[];
};

size_t calibration_nodes(const struct graph *graph)
{
    for (size_t count = graph->node_count; count > 0; count--)
        if (conv_is_calibrated(&graph->nodes[count - 1]))
            return larger(count, graph->nodes[count - 1].loop_end);
    return 0;
}

struct calibration *calibration_create(const struct graph *graph, struct error *error)
{
    struct calibration *calibration =
        calloc(1, sizeof *calibration + graph->node_count * sizeof *calibration->nodes);
    bool whole = calibration != NULL;
    for (size_t i = 0; whole && i < graph->node_count; i++) {
        const struct node *node = &graph->nodes[i];
        calibration->node_count++;
        if (conv_is_calibrated(node))
            whole = (calibration->nodes[i].inputs =
                         calloc(tensor_channels(node->inputs[CONV_INPUT]), sizeof(double))) != NULL;
    }
    if (whole)
        return calibration;
    calibration_destroy(calibration);
    fail_memory(error);
    return NULL;
}

void calibration_destroy(struct calibration *calibration)
{
    for (size_t i = 0; calibration && i < calibration->node_count; i++)
        free(calibration->nodes[i].inputs);
    free(calibration);
}

/* The mean of the samples' own ranges cuts off the rare extremes, which leaves finer steps. */
static struct value_range observe_range(struct observation *seen, const struct session *session,
                                        const struct tensor *tensor)
{
    struct value_range range = session->graph->machine.kernels->conversions->range(
        session_data(session, tensor), shape_count(&tensor->shape));
    seen->count++;
    seen->low += (range.low - seen->low) / (double)seen->count;
    seen->high += (range.high - seen->high) / (double)seen->count;
    return range;
}

static void observe_inputs(struct observation *seen, const struct session *session,
                           const struct tensor *tensor)
{
    enum { AT_ONCE = 64, MOST_ROWS = 4096 };
    const uint8_t *bytes = session_data(session, tensor);
    size_t channels = tensor_channels(tensor), rows = tensor_rows(tensor);
    size_t taken = smaller(rows, MOST_ROWS);
    for (size_t first = 0; first < channels; first += AT_ONCE) {
        uint32_t sums[AT_ONCE] = {0};
        size_t count = smaller(AT_ONCE, channels - first);
        for (size_t i = 0; i < taken; i++) {
            const uint8_t *row = bytes + (taken < rows ? verify_index(i, rows) : i) * channels;
            for (size_t c = 0; c < count; c++)
                sums[c] += row[first + c];
        }
        for (size_t c = 0; c < count; c++) {
            double mean =
                (sums[c] / (double)taken - tensor->quantisation.zero) * tensor->quantisation.scale;
            seen->inputs[first + c] += (mean - seen->inputs[first + c]) / (double)seen->count;
        }
    }
}

int calibration_add(struct calibration *calibration, struct session *session, struct error *error)
{
    size_t index = SIZE_MAX;
    for (const struct node *node; (node = session_advance(session, &index));) {
        struct observation *seen = &calibration->nodes[index];
        if (node->operation == &operation_narrow && tensor_is_calibrated(node->outputs[0]))
            node->outputs[0]->quantisation =
                quantisation_of(observe_range(seen, session, node->inputs[0]));
        if (seen->inputs)
            conv_rescale(node, session->graph);
        node->operation->run(node, session);
        if (node->operation->quantises_output)
            observe_range(seen, session, node->outputs[0]);
        if (seen->inputs) {
            observe_range(seen, session, node->outputs[CONV_OUTPUT]);
            observe_inputs(seen, session, node->inputs[CONV_INPUT]);
        }
        if (!isfinite(seen->high - seen->low))
            return refuse(error,
                          "the range of the values in graph node %zu (%s) is not finite; check the "
                          "weights and the inputs",
                          index, node->operation->name);
    }
    return 0;
}

void calibration_apply(const struct calibration *calibration, struct graph *graph)
{
    graph->calibration = calibration;
    for (size_t i = 0; i < calibration->node_count; i++) {
        const struct observation *seen = &calibration->nodes[i];
        const struct node *node = &graph->nodes[i];
        if (node->operation == &operation_max_pool)
            node->outputs[0]->quantisation = node->inputs[0]->quantisation;
        else if (node->operation && seen->count)
            node->outputs[0]->quantisation =
                quantisation_of((struct value_range){(float)seen->low, (float)seen->high});
    }
}

const double *calibration_means(const struct graph *graph, const struct node *node)
{
    if (!graph->calibration || !conv_is_calibrated(node))
        return NULL;
    return graph->calibration->nodes[node - graph->nodes].inputs;
}
