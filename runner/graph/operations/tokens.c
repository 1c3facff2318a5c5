/* Positions and the choice of tokens. */
#include "kernels/interpolation.h"
#include "runner/graph/operations/shared.h"
#include "runner/graph/sequences.h"

#include <math.h>
#include <string.h>

struct rotary {
    struct rotation rotation;
    size_t offset; /* of each pair's radians per position, in the prepared weights */
};

static void compile_rotate(struct node *node, struct graph *graph)
{
    struct rotary *rotary = NODE_STATE(struct rotary, node);
    rotary->offset = graph_reserve_weights(graph, rotary->rotation.head_size / 2 * sizeof(float));
}

static int load_rotate(const struct node *node, const struct loader *loader, struct error *error)
{
    const struct rotary *rotary = NODE_STATE(const struct rotary, node);
    const struct rotation *rotation = &rotary->rotation;
    float *frequencies = (float *)(loader->graph->weights.data + rotary->offset);
    (void)error;
    for (size_t pair = 0; pair < rotation->head_size / 2; pair++) {
        double frequency = pow(rotation->base, -2.0 * (double)pair / (double)rotation->head_size);
        double turns = rotation->first_context * frequency / (2 * M_PI);
        double kept = fmin(1, fmax(0, (turns - rotation->low_turns) /
                                          (rotation->high_turns - rotation->low_turns)));
        frequencies[pair] = (float)(frequency * (kept + (1 - kept) / rotation->factor));
    }
    return 0;
}

static void rotate_rows(const struct call *call, size_t first, size_t end)
{
    const struct rotary *rotary = NODE_STATE(const struct rotary, call->node);
    const float *frequencies = (const float *)(call->session->graph->weights.data + rotary->offset);
    const size_t *size = call->node->inputs[0]->shape.size, half = rotary->rotation.head_size / 2;
    const float *input = call_input(call, 0);
    float *output = call_output(call, 0);
    for (size_t row = first; row < end; row++) {
        float position = (float)(rotary->rotation.first + call->session->turn + row % size[1]);
        for (size_t pair = 0; pair < half; pair++) {
            float cosine = cosf(position * frequencies[pair]),
                  sine = sinf(position * frequencies[pair]);
            for (size_t at = row * size[2] + pair; at < (row + 1) * size[2]; at += 2 * half) {
                output[at] = input[at] * cosine - input[at + half] * sine;
                output[at + half] = input[at + half] * cosine + input[at] * sine;
            }
        }
    }
}

static void run_rotate(const struct node *node, struct session *session)
{
    session_ranges(session, node, tensor_rows(node->inputs[0]), rotate_rows);
}

struct tensor *layer_rotate(struct graph *graph, struct tensor *input,
                            const struct rotation *rotation)
{
    static const struct operation operation = {
        .name = "rotate", .compile = compile_rotate, .load = load_rotate, .run = run_rotate};
    graph_require(graph, rotation->head_size % 2 == 0,
                  "heads of %zu channels cannot be rotated in pairs", rotation->head_size);
    struct node *node = graph_node(graph, &operation);
    NODE_STATE(struct rotary, node)->rotation = *rotation;
    node->inputs[0] = input;
    return node_output(graph, node, 0, ELEMENT_FLOAT, input->shape);
}

static void run_tokens(const struct node *node, struct session *session)
{
    const struct token_list *tokens = NODE_STATE(const struct token_list, node);
    int32_t *output = session_data(session, node->outputs[0]);
    for (size_t sample = 0; sample < node->outputs[0]->shape.size[0]; sample++)
        memcpy(output + sample * tokens->count, tokens->ids, tokens->count * sizeof *output);
}

struct tensor *layer_tokens(struct graph *graph, size_t batch, const struct token_list *tokens)
{
    static const struct operation operation = {.name = "tokens", .run = run_tokens};
    struct node *node = graph_node(graph, &operation);
    *NODE_STATE(struct token_list, node) = *tokens;
    return node_output(graph, node, 0, ELEMENT_INTEGER, SHAPE(batch, tokens->count));
}

struct chooser {
    size_t first;
    struct token_list banned;
};

static void choose_token(const struct call *call, size_t sample)
{
    const struct chooser *chooser = NODE_STATE(const struct chooser, call->node);
    size_t count = tensor_channels(call->node->inputs[0]);
    size_t at =
        sample * tensor_channels(call->node->outputs[0]) + chooser->first + call->session->turn;
    float *logits = call->scratch;
    memcpy(logits, (const float *)call_input(call, 0) + at * count, count * sizeof *logits);
    for (size_t i = 0; i < chooser->banned.count; i++)
        if ((size_t)chooser->banned.ids[i] < count)
            logits[chooser->banned.ids[i]] = -INFINITY;
    ((int32_t *)call_output(call, 0))[at] = (int32_t)largest_index(call->kernels, logits, count);
}

static void run_choose(const struct node *node, struct session *session)
{
    session_tasks(session, node, node->inputs[0]->shape.size[0], choose_token);
}

void layer_choose_token(struct graph *graph, struct tensor *logits, struct tensor *tokens,
                        size_t first, const struct token_list *banned)
{
    static const struct operation operation = {.name = "argmax", .run = run_choose};
    struct node *node = graph_node(graph, &operation);
    *NODE_STATE(struct chooser, node) = (struct chooser){first, *banned};
    graph_reserve_scratch(graph, tensor_channels(logits) * sizeof(float));
    node->inputs[0] = logits;
    node->outputs[0] = tokens;
}

static void run_latest(const struct node *node, struct session *session)
{
    const int32_t *tokens = session_data(session, node->inputs[0]);
    int32_t *output = session_data(session, node->outputs[0]);
    for (size_t sample = 0; sample < node->inputs[0]->shape.size[0]; sample++)
        output[sample] = tokens[sample * tensor_channels(node->inputs[0]) + session->turn];
}

struct tensor *layer_latest_token(struct graph *graph, struct tensor *tokens)
{
    static const struct operation operation = {.name = "tokens", .run = run_latest};
    struct node *node = graph_node(graph, &operation);
    node->inputs[0] = tokens;
    return node_output(graph, node, 0, ELEMENT_INTEGER, SHAPE(tokens->shape.size[0], 1));
}
