/* Generated text, from a prompt of token ids or from speech. */
#ifndef DLBENCH_TASKS_GENERATION_H
#define DLBENCH_TASKS_GENERATION_H

#include "runner/workloads/samples.h"

/* How many tokens the input's prompt has; 0 if there is none, or it cannot be read. */
size_t generation_prompt_length(const struct model *model);
/* A text file of token ids, parted by commas or white space. */
int generation_read_prompt(const struct model *model, const char *path, struct samples *samples,
                           struct error *error);
/* A WAV file; one that is longer than the network's window gives several samples. */
int generation_read_speech(const struct model *model, const char *path, struct samples *samples,
                           struct error *error);
/* The tokens up to the first that ends a text, and their text where there is a vocabulary. */
json_t *generation_answer(const struct inference *inference);
void generation_print(const json_t *answer);

#endif
