/* Whisper's log-mel spectrogram. The Fourier transform and the filter bank are matrix products. */
#include "runner/graph/operations/shared.h"
#include "runner/graph/sequences.h"

#include <math.h>

enum { FRAME = 400, BINS = FRAME / 2 + 1 };

/* Frames are centred, and the sound is mirrored at its ends. */
static void cut_frames(const struct call *call, size_t first, size_t end)
{
    long length = (long)tensor_channels(call->node->inputs[0]), frames = length / MEL_HOP;
    float *output = call_output(call, 0);
    for (long frame = (long)first; frame < (long)end; frame++) {
        const float *sound = (const float *)call_input(call, 0) + frame / frames * length;
        for (long i = 0, at = frame % frames * MEL_HOP - FRAME / 2; i < FRAME; i++, at++)
            output[frame * FRAME + i] = sound[at < 0        ? -at
                                              : at < length ? at
                                                            : 2 * (length - 1) - at];
    }
}

static void run_frames(const struct node *node, struct session *session)
{
    session_ranges(session, node, tensor_rows(node->outputs[0]), cut_frames);
}

/* Under a Hann window; the cosines come first and then the sines. */
static float fourier(const struct shape *shape, size_t index)
{
    size_t row = index / shape->size[1], time = index % shape->size[1];
    double angle = 2 * M_PI * (double)(row % BINS * time % FRAME) / FRAME;
    return (float)((row < BINS ? cos(angle) : sin(angle)) *
                   (1 - cos(2 * M_PI * (double)time / FRAME)) / 2);
}

/* Slaney's scale is linear up to 1 kHz, which is 15 mel, and logarithmic above. */
static double hertz_at(size_t edge, size_t bands)
{
    const double step = log(6.4) / 27, top = 15 + log(MEL_SAMPLE_RATE / 2e3) / step;
    double mel = top * (double)edge / (double)(bands + 1);
    return mel < 15 ? mel * 200 / 3 : 1e3 * exp((mel - 15) * step);
}

/* Triangles of equal area. Cosine and sine squares get the same weight, which sums them too. */
static float filter_bank(const struct shape *shape, size_t index)
{
    size_t bands = shape->size[0], band = index / shape->size[1];
    double hertz = (double)(index % BINS) * MEL_SAMPLE_RATE / FRAME;
    double low = hertz_at(band, bands), peak = hertz_at(band + 1, bands),
           high = hertz_at(band + 2, bands);
    return (float)(fmax(0, fmin((hertz - low) / (peak - low), (high - hertz) / (high - peak))) * 2 /
                   (high - low));
}

static void take_logarithms(const struct call *call, size_t sample)
{
    const float range = 1e-8F, silence = 1e-10F;
    size_t count =
        shape_count(&call->node->inputs[0]->shape) / call->node->inputs[0]->shape.size[0];
    const float *power = (const float *)call_input(call, 0) + sample * count;
    float *output = (float *)call_output(call, 0) + sample * count, floor = silence;
    for (size_t i = 0; i < count; i++)
        floor = power[i] * range > floor ? power[i] * range : floor;
    for (size_t i = 0; i < count; i++)
        output[i] = (log10f(power[i] < floor ? floor : power[i]) + 4) / 4;
}

static void run_logarithms(const struct node *node, struct session *session)
{
    session_tasks(session, node, node->inputs[0]->shape.size[0], take_logarithms);
}

struct tensor *layer_log_mel(struct graph *graph, struct tensor *sound, size_t bands)
{
    static const struct operation framing = {.name = "frames", .run = run_frames};
    static const struct operation logarithm = {.name = "logarithm", .run = run_logarithms};
    struct node *node = graph_node(graph, &framing);
    node->inputs[0] = sound;
    struct tensor *x =
        node_output(graph, node, 0, ELEMENT_FLOAT,
                    SHAPE(sound->shape.size[0], tensor_channels(sound) / MEL_HOP, FRAME));
    x = layer_formula(graph, x, "fourier", (size_t)2 * BINS, fourier);
    x = layer_formula(graph, layer_times(graph, x, x), "mel", bands, filter_bank);
    node = graph_node(graph, &logarithm);
    node->inputs[0] = x;
    return node_output(graph, node, 0, ELEMENT_FLOAT, x->shape);
}
