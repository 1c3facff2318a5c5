/* Group and instance normalisation: sums over parts of each sample, then one pass to scale it. */
#include "runner/graph/operations/shared.h"

#include <math.h>

/* The parts do not depend on the threads, so neither does the rounding. */
enum { MOST_PARTS = 512, FEWEST_ROWS = 64, ROWS_AT_ONCE = 16 };
enum { RESULT, PART_SUMS, FACTORS };

static const double epsilon = 1e-5;

struct group_norm {
    const struct parameter *gain, *bias;
    size_t groups, parts, rows, channels;
};

struct piece {
    size_t sample, offset, rows;
};

static struct piece piece_of(const struct group_norm *norm, size_t task)
{
    size_t sample = task / norm->parts,
           first = share_start(norm->rows, norm->parts, task % norm->parts);
    return (struct piece){sample, (sample * norm->rows + first) * norm->channels,
                          share_start(norm->rows, norm->parts, task % norm->parts + 1) - first};
}

static void sum_part(const struct call *call, size_t task)
{
    const struct group_norm *norm = NODE_STATE(const struct group_norm, call->node);
    struct piece piece = piece_of(norm, task);
    float *sums = (float *)call_output(call, PART_SUMS) + 2 * task * norm->channels;
    call->kernels->rows->moments((const float *)call_input(call, 0) + piece.offset, piece.rows,
                                 norm->channels, sums, sums + norm->channels);
}

static void settle_group(const struct call *call, size_t task)
{
    const struct group_norm *norm = NODE_STATE(const struct group_norm, call->node);
    size_t sample = task / norm->groups, width = norm->channels / norm->groups,
           first = task % norm->groups * width;
    const float *sums =
        (const float *)call_output(call, PART_SUMS) + 2 * sample * norm->parts * norm->channels;
    double mean = 0, square = 0, count = (double)norm->rows * (double)width;
    for (size_t part = 0; part < norm->parts; part++, sums += 2 * norm->channels) {
        for (size_t channel = first; channel < first + width; channel++) {
            mean += sums[channel] / count;
            square += sums[norm->channels + channel] / count;
        }
    }
    double scale = 1 / sqrt(fmax(0, square - mean * mean) + epsilon);
    const float *gain = graph_values(call->session->graph, norm->gain),
                *bias = graph_values(call->session->graph, norm->bias);
    float *factors = (float *)call_output(call, FACTORS) + 2 * sample * norm->channels;
    for (size_t channel = first; channel < first + width; channel++) {
        factors[channel] = (float)(scale * gain[channel]);
        factors[norm->channels + channel] = (float)(bias[channel] - mean * scale * gain[channel]);
    }
}

static void scale_part(const struct call *call, size_t task)
{
    const struct group_norm *norm = NODE_STATE(const struct group_norm, call->node);
    struct piece piece = piece_of(norm, task);
    const float *factors =
        (const float *)call_output(call, FACTORS) + 2 * piece.sample * norm->channels;
    const struct tensor *result = call->node->outputs[RESULT];
    const bool to_bytes = tensor_is_calibrated(result);
    for (size_t row = 0; row < piece.rows; row += ROWS_AT_ONCE) {
        size_t at = piece.offset + row * norm->channels,
               rows = smaller(ROWS_AT_ONCE, piece.rows - row);
        float *scaled = to_bytes ? call->scratch : (float *)call_output(call, RESULT) + at;
        call->kernels->rows->scale_relu((const float *)call_input(call, 0) + at, scaled, rows,
                                        norm->channels, factors, factors + norm->channels);
        if (to_bytes)
            call->kernels->conversions->quantise(scaled, (uint8_t *)call_output(call, RESULT) + at,
                                                 rows * norm->channels, result->quantisation);
    }
}

static void run(const struct node *node, struct session *session)
{
    const struct group_norm *norm = NODE_STATE(const struct group_norm, node);
    size_t batch = node->inputs[0]->shape.size[0];
    session_tasks(session, node, batch * norm->parts, sum_part);
    session_tasks(session, node, batch * norm->groups, settle_group);
    session_tasks(session, node, batch * norm->parts, scale_part);
}

static void compile(struct node *node, struct graph *graph)
{
    graph_reserve_scratch(graph, ROWS_AT_ONCE * tensor_channels(node->inputs[0]) * sizeof(float));
}

static const struct operation operation = {
    .name = "group-norm", .quantises_output = true, .compile = compile, .run = run};

struct tensor *layer_group_norm_relu(struct graph *graph, struct tensor *input, const char *name,
                                     size_t groups)
{
    size_t batch = input->shape.size[0], channels = tensor_channels(input),
           rows = tensor_rows(input) / batch;
    graph_require(graph, channels % groups == 0, "%s: %zu channels do not divide into %zu groups",
                  name, channels, groups);
    struct node *node = graph_node(graph, &operation);
    struct group_norm *norm = NODE_STATE(struct group_norm, node);
    *norm = (struct group_norm){.groups = groups,
                                .parts = smaller(MOST_PARTS, divide_up(rows, FEWEST_ROWS)),
                                .rows = rows,
                                .channels = channels};
    norm->gain =
        graph_plain_parameter(graph, name, "weight", SHAPE(channels), (struct seeding){1, 0.2F});
    norm->bias =
        graph_plain_parameter(graph, name, "bias", SHAPE(channels), (struct seeding){0, 0.1F});
    node->inputs[0] = input;
    node_output(graph, node, PART_SUMS, ELEMENT_FLOAT, SHAPE(batch, norm->parts, 2, channels));
    node_output(graph, node, FACTORS, ELEMENT_FLOAT, SHAPE(batch, 2, channels));
    return node_output(graph, node, RESULT, ELEMENT_FLOAT, input->shape);
}
