/* A convolution's weights: folding and packing them, and checking results against the originals. */
#include "runner/graph/operations/conv.h"

#include <math.h>
#include <stdlib.h>

/* Channels that share a cache line of the packed weights are packed by one thread. */
enum { LINE_CHANNELS = 32 };

static const double norm_epsilon = 1e-5;

/* One output channel as the checkpoint has it. */
struct channel {
    float bias, norm[NORM_PARTS];
};

static int read_filter(const struct conv *conv, const struct weight_source *source, size_t index,
                       float *weights, struct error *error)
{
    size_t size = convolution_filter_size(&conv->convolution), taps = conv->transposed_taps;
    if (!taps)
        return source->read(source, conv->weight, index * size, size, weights, error);
    size_t stride = conv->convolution.out_channels, outputs = stride / taps;
    for (size_t i = 0; i < size; i++)
        if (source->read(source, conv->weight,
                         i * stride + index % outputs * taps + index / outputs, 1, weights + i,
                         error) < 0)
            return -1;
    return 0;
}

static int read_channel(const struct conv *conv, const struct weight_source *source, size_t index,
                        float *weights, struct channel *channel, struct error *error)
{
    *channel = (struct channel){0};
    if (read_filter(conv, source, index, weights, error) < 0 ||
        (conv->bias && source->read(source, conv->bias, index, 1, &channel->bias, error) < 0))
        return -1;
    for (size_t part = 0; part < NORM_PARTS && conv->norm[part]; part++)
        if (source->read(source, conv->norm[part], index, 1, &channel->norm[part], error) < 0)
            return -1;
    return 0;
}

static double norm_scale(const struct conv *conv, const struct channel *channel)
{
    if (!conv->norm[NORM_GAIN])
        return 1;
    return channel->norm[NORM_GAIN] / sqrt(channel->norm[NORM_VARIANCE] + norm_epsilon);
}

/* The bias and the batch norm, applied to a weighted sum. */
static double normalise(const struct conv *conv, const struct channel *channel, double sum)
{
    return (sum + channel->bias - channel->norm[NORM_MEAN]) * norm_scale(conv, channel) +
           channel->norm[NORM_SHIFT];
}

static int pack_channels(const struct loader *loader, const void *context, size_t task,
                         float *weights, struct error *error)
{
    const struct conv *conv = context;
    const struct convolution *convolution = &conv->convolution;
    char *packed = loader->graph->weights.data + conv->packed_offset;
    float *biases = (float *)(loader->graph->weights.data + conv->bias_offset);
    size_t size = convolution_filter_size(convolution);
    size_t end = smaller((task + 1) * LINE_CHANNELS, convolution->out_channels);
    for (size_t index = task * LINE_CHANNELS; index < end; index++) {
        struct channel channel;
        if (read_channel(conv, loader->source, index, weights, &channel, error) < 0)
            return -1;
        float scale = (float)norm_scale(conv, &channel);
        for (size_t i = 0; conv->norm[NORM_GAIN] && i < size; i++)
            weights[i] *= scale;
        biases[index] = (float)normalise(conv, &channel, 0);
        convolution_pack(convolution, index, weights, packed);
    }
    return 0;
}

int conv_load(const struct node *node, const struct loader *loader, struct error *error)
{
    const struct conv *conv = NODE_STATE(const struct conv, node);
    if (conv->borrowed)
        return 0;
    return loader_run(loader, divide_up(conv->convolution.out_channels, LINE_CHANNELS),
                      convolution_filter_size(&conv->convolution), pack_channels, conv, error);
}

static double weighted_sum(const struct convolution *convolution, const float *input,
                           const float *weights, size_t at)
{
    const struct window *window = &convolution->window;
    const size_t *kernel = window->kernel, taps = volume(kernel);
    struct position position = window_position(window, at / convolution->out_channels);
    size_t channels = convolution_fan_in(convolution);
    if (convolution->group_width)
        input += at % convolution->out_channels / channels * channels;
    double sum = 0;
    for (size_t tap = 0, pixel; tap < taps; tap++)
        if (window_tap(window, &position, tap / kernel[WIDTH] / kernel[HEIGHT],
                       tap / kernel[WIDTH] % kernel[HEIGHT], tap % kernel[WIDTH], &pixel))
            for (size_t c = 0; c < channels; c++)
                sum +=
                    (double)input[pixel * convolution->in_channels + c] * weights[c * taps + tap];
    return sum;
}

static double activated(double x, enum activation activation)
{
    switch (activation) {
    case ACTIVATION_RELU:
        return x < 0 ? 0 : x;
    case ACTIVATION_GELU:
        return x * erfc(-x * M_SQRT1_2) / 2;
    case ACTIVATION_SILU:
        return x / (1 + exp(-x));
    case ACTIVATION_SIGMOID:
        return 1 / (1 + exp(-x));
    case ACTIVATION_LEAKY:
        return x < 0 ? x / 100 : x;
    default:
        return x;
    }
}

static float largest_magnitude(const float *values, size_t count)
{
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fabsf(values[i]) > largest ? fabsf(values[i]) : largest;
    return largest;
}

int conv_verify(const struct node *node, const struct session *session,
                const struct weight_source *source, struct error *error)
{
    const struct conv *conv = NODE_STATE(const struct conv, node);
    const struct convolution *convolution = &conv->convolution;
    const float *input = session_data(session, node->inputs[CONV_INPUT]);
    const float *addend = session_data(session, node->inputs[CONV_ADDEND]);
    const float *output = session_data(session, node->outputs[CONV_OUTPUT]);
    size_t size = convolution_filter_size(convolution), channels = convolution->out_channels;
    float *weights = calloc(size, sizeof *weights);
    if (!weights)
        return fail_memory(error);
    /* Winograd's rounding depends on pixels outside the window, so the bound uses them all. */
    double reach = largest_magnitude(input, shape_count(&node->inputs[CONV_INPUT]->shape));
    int status = 0;
    for (size_t attempt = 0; status == 0 && attempt < VERIFY_ATTEMPTS; attempt++) {
        size_t at = verify_index(attempt, shape_count(&node->outputs[CONV_OUTPUT]->shape));
        struct channel channel;
        if ((status = read_channel(conv, source, at % channels, weights, &channel, error)) < 0)
            break;
        double squares = 0, extra = addend ? addend[at] : 0;
        for (size_t i = 0; i < size; i++)
            squares += (double)weights[i] * weights[i];
        double sum = weighted_sum(convolution, input, weights, at);
        double tolerance = 5e-4 * reach * sqrt(squares) * fabs(norm_scale(conv, &channel)) +
                           1e-5 * (1 + fabs(normalise(conv, &channel, 0)) + fabs(extra));
        double expected = activated(normalise(conv, &channel, sum) + extra, conv->activation);
        status = verify_close(output[at], expected, tolerance, error);
    }
    free(weights);
    return status < 0 ? fail_within(error, "%s", conv->weight->name) : 0;
}
