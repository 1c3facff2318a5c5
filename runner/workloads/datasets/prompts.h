/* What a decoder starts from: token ids, or speech. */
#ifndef DLBENCH_DATASETS_PROMPTS_H
#define DLBENCH_DATASETS_PROMPTS_H

#include "runner/workloads/datasets/inputs.h"

/* How many tokens the prompt in this input has; 0 for NULL, or if it cannot be read. */
size_t prompts_length(const char *input);
/* A text file of token ids, separated by commas or white space. */
dataset_reader prompts_read_tokens;
/* A WAV file; one that is longer than the network's window gives several samples. */
dataset_reader prompts_read_speech;

#endif
