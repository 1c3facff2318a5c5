#include "runner/graph/volumes.h"

#include "runner/graph/operations/shared.h"

#include <math.h>
#include <string.h>

struct placed {
    size_t side, start[AXES], size[AXES];
};

static size_t windows_along(size_t size, size_t side)
{
    return (size - side) / (side / 2) + 1;
}

size_t volume_windows(const struct tensor *volume, size_t side)
{
    const size_t *size = volume->shape.size;
    return windows_along(size[1], side) * windows_along(size[2], side) *
           windows_along(size[3], side);
}

static struct placed place(const struct tensor *volume, const struct tensor *window, size_t turn)
{
    struct placed placed = {.side = window->shape.size[1]};
    for (int axis = WIDTH; axis >= DEPTH; axis--) {
        placed.size[axis] = volume->shape.size[axis + 1];
        size_t windows = windows_along(placed.size[axis], placed.side);
        placed.start[axis] = turn % windows * (placed.side / 2);
        turn /= windows;
    }
    return placed;
}

/* The volume's voxel where one of the window's lines starts. */
static size_t line_start(const struct placed *placed, size_t line)
{
    size_t side = placed->side, z = placed->start[DEPTH] + line / side % side,
           y = placed->start[HEIGHT] + line % side;
    return ((line / side / side * placed->size[DEPTH] + z) * placed->size[HEIGHT] + y) *
               placed->size[WIDTH] +
           placed->start[WIDTH];
}

static void cut_lines(const struct call *call, size_t first, size_t end)
{
    struct placed placed =
        place(call->node->inputs[0], call->node->outputs[0], call->session->turn);
    size_t bytes = tensor_channels(call->node->inputs[0]) * sizeof(float);
    for (size_t line = first; line < end; line++)
        memcpy((char *)call_output(call, 0) + line * placed.side * bytes,
               (const char *)call_input(call, 0) + line_start(&placed, line) * bytes,
               placed.side * bytes);
}

static void run_cut(const struct node *node, struct session *session)
{
    session_ranges(session, node, tensor_rows(node->outputs[0]) / node->outputs[0]->shape.size[1],
                   cut_lines);
}

struct tensor *layer_cut_window(struct graph *graph, struct tensor *volume, size_t side)
{
    static const struct operation operation = {.name = "window", .run = run_cut};
    struct node *node = graph_node(graph, &operation);
    node->inputs[0] = volume;
    return node_output(graph, node, 0, ELEMENT_FLOAT,
                       SHAPE(volume->shape.size[0], side, side, side, tensor_channels(volume)));
}

/* The cube root of a Gaussian with a sigma of an eighth of the side. */
static double bell(size_t at, size_t side)
{
    double sigmas = ((double)at - (double)(side - 1) / 2) / ((double)side / 8);
    return exp(-sigmas * sigmas / 6);
}

/* The windows form a grid, so their total weight is a product over the axes too. */
static float share_at(const struct placed *placed, int axis, size_t at)
{
    size_t half = placed->side / 2, position = placed->start[axis] + at;
    bool alone = position < half || position >= placed->size[axis] - half;
    double own = bell(at, placed->side);
    return alone ? 1 : (float)(own / (own + bell((at + half) % placed->side, placed->side)));
}

static void clear_rows(const struct call *call, size_t first, size_t end)
{
    size_t bytes = tensor_channels(call->node->outputs[0]) * sizeof(float);
    memset((char *)call_output(call, 0) + first * bytes, 0, (end - first) * bytes);
}

static void blend_lines(const struct call *call, size_t first, size_t end)
{
    struct placed placed =
        place(call->node->outputs[0], call->node->inputs[0], call->session->turn);
    size_t side = placed.side, channels = tensor_channels(call->node->inputs[0]);
    float *across = call->scratch;
    for (size_t i = 0; i < side * channels; i++)
        across[i] = share_at(&placed, WIDTH, i / channels);
    for (size_t line = first; line < end; line++) {
        float share =
            share_at(&placed, DEPTH, line / side % side) * share_at(&placed, HEIGHT, line % side);
        const float *values = (const float *)call_input(call, 0) + line * side * channels;
        float *sums = (float *)call_output(call, 0) + line_start(&placed, line) * channels;
        for (size_t i = 0; i < side * channels; i++)
            sums[i] += share * across[i] * values[i];
    }
}

static void run_blend(const struct node *node, struct session *session)
{
    if (session->turn == 0)
        session_ranges(session, node, tensor_rows(node->outputs[0]), clear_rows);
    session_ranges(session, node, tensor_rows(node->inputs[0]) / node->inputs[0]->shape.size[1],
                   blend_lines);
}

void layer_blend_window(struct graph *graph, struct tensor *window, struct tensor *sums)
{
    static const struct operation operation = {.name = "window", .run = run_blend};
    struct node *node = graph_node(graph, &operation);
    graph_reserve_scratch(graph, window->shape.size[1] * tensor_channels(window) * sizeof(float));
    node->inputs[0] = window;
    node->outputs[0] = sums;
}

static void label_rows(const struct call *call, size_t first, size_t end)
{
    size_t channels = tensor_channels(call->node->inputs[0]);
    const float *values = (const float *)call_input(call, 0) + first * channels;
    unsigned char *labels = call_output(call, 0);
    for (size_t row = first; row < end; row++, values += channels) {
        size_t best = 0;
        for (size_t channel = 1; channel < channels; channel++)
            best = values[channel] > values[best] ? channel : best;
        labels[row] = (unsigned char)best;
    }
}

static void run_largest(const struct node *node, struct session *session)
{
    session_ranges(session, node, tensor_rows(node->inputs[0]), label_rows);
}

struct tensor *layer_largest_channel(struct graph *graph, struct tensor *input)
{
    static const struct operation operation = {.name = "argmax", .run = run_largest};
    struct node *node = graph_node(graph, &operation);
    struct shape shape = input->shape;
    shape.rank--;
    node->inputs[0] = input;
    return node_output(graph, node, 0, ELEMENT_BYTE, shape);
}
