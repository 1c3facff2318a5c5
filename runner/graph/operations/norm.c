/* Layer and RMS normalisation. */
#include "runner/graph/operations/shared.h"

#include <math.h>

struct norm {
    const struct parameter *gain, *bias; /* no bias means RMS */
    float epsilon;
};

static void normalise_rows(const struct call *call, size_t first, size_t end)
{
    const struct norm *norm = NODE_STATE(const struct norm, call->node);
    const struct graph *graph = call->session->graph;
    size_t channels = tensor_channels(call->node->outputs[0]);
    const float *input = call_input(call, 0);
    float *output = call_output(call, 0);
    for (size_t row = first; row < end; row++)
        call->kernels->rows->layer_norm(input + row * channels, output + row * channels, channels,
                                        graph_values(graph, norm->gain),
                                        graph_values(graph, norm->bias), norm->epsilon);
}

static void run(const struct node *node, struct session *session)
{
    session_ranges(session, node, tensor_rows(node->outputs[0]), normalise_rows);
}

static int verify(const struct node *node, const struct session *session,
                  const struct weight_source *source, struct error *error)
{
    const struct norm *norm = NODE_STATE(const struct norm, node);
    const float *output = session_data(session, node->outputs[0]);
    size_t channels = tensor_channels(node->outputs[0]);
    for (size_t attempt = 0; attempt < VERIFY_ATTEMPTS; attempt++) {
        size_t at = verify_index(attempt, shape_count(&node->outputs[0]->shape));
        size_t channel = at % channels;
        const float *row = (const float *)session_data(session, node->inputs[0]) + at - channel;
        float gain, bias = 0;
        if (source->read(source, norm->gain, channel, 1, &gain, error) < 0 ||
            (norm->bias && source->read(source, norm->bias, channel, 1, &bias, error) < 0))
            return -1;
        double mean = 0, variance = 0;
        for (size_t i = 0; norm->bias && i < channels; i++)
            mean += row[i] / (double)channels;
        for (size_t i = 0; i < channels; i++)
            variance += (row[i] - mean) * (row[i] - mean) / (double)channels;
        double expected = (row[channel] - mean) / sqrt(variance + norm->epsilon) * gain + bias;
        if (verify_close(output[at], expected, 1e-3 * (fabs(expected) + fabsf(gain) + 1e-3), error))
            return fail_within(error, "%s", norm->gain->name);
    }
    return 0;
}

struct tensor *layer_rms_norm(struct graph *graph, struct tensor *input, const char *name,
                              float epsilon)
{
    static const struct operation operation = {.name = "layer-norm", .run = run, .verify = verify};
    struct node *node = graph_node(graph, &operation);
    *NODE_STATE(struct norm, node) = (struct norm){
        .gain = graph_plain_parameter(graph, name, "weight", SHAPE(tensor_channels(input)),
                                      (struct seeding){1, 0.2F}),
        .epsilon = epsilon,
    };
    node->inputs[0] = input;
    return node_output(graph, node, 0, ELEMENT_FLOAT, input->shape);
}

struct tensor *layer_norm(struct graph *graph, struct tensor *input, const char *name,
                          float epsilon)
{
    struct tensor *output = layer_rms_norm(graph, input, name, epsilon);
    NODE_STATE(struct norm, output->producer)->bias = graph_plain_parameter(
        graph, name, "bias", SHAPE(tensor_channels(input)), (struct seeding){0, 0.1F});
    return output;
}
