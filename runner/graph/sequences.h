/* The layers of speech and language models. A `first` position grows with the loop's turn. */
#ifndef DLBENCH_SEQUENCES_H
#define DLBENCH_SEQUENCES_H

#include "runner/graph/graph.h"

enum { MOST_LISTED_TOKENS = 128, MEL_HOP = 160, MEL_SAMPLE_RATE = 16000 };

struct token_list {
    size_t count;
    int32_t ids[MOST_LISTED_TOKENS];
};

/* Llama 3 slows the waves that are longer than its first context; a factor of 1 leaves them. */
struct rotation {
    size_t head_size, first;
    double base;
    double factor, low_turns, high_turns, first_context;
};

/* Rotary position embedding, pairing each head's two halves. */
struct tensor *layer_rotate(struct graph *graph, struct tensor *input,
                            const struct rotation *rotation);
/* The same tokens for every sample. */
struct tensor *layer_tokens(struct graph *graph, size_t batch, const struct token_list *tokens);
/* Writes the likeliest token that is not banned, from logits[first] to tokens[first]. */
void layer_choose_token(struct graph *graph, struct tensor *logits, struct tensor *tokens,
                        size_t first, const struct token_list *banned);
/* tokens[turn], as [batch][1]. */
struct tensor *layer_latest_token(struct graph *graph, struct tensor *tokens);
/* Whisper's log-mel spectrogram of 16 kHz sound: [batch][frame][band]. */
struct tensor *layer_log_mel(struct graph *graph, struct tensor *sound, size_t bands);

#endif
