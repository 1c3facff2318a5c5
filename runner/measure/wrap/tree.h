/* Watches every process below this one: its threads' masks, how many are busy, and its memory. */
#ifndef DLBENCH_TREE_H
#define DLBENCH_TREE_H

#include "runner/measure/task_placement.h"

/* Follows `most_threads` at most. */
struct tree *tree_create(const struct task_placement *placement, size_t most_threads,
                         struct error *error);
void tree_destroy(struct tree *tree);

/* Takes a look, and gives the seconds until the next is due, which keeps the cost under 1%. */
double tree_sample(struct tree *tree);
/* The path of a LoadGen summary that the program was seen to have open, or NULL. */
const char *tree_loadgen_log(const struct tree *tree);
/* Sets the observed placement and the peak memory, and judges them. `peak_bytes` is the kernel's
 * figure for the largest single process. */
void tree_describe(const struct tree *tree, double peak_bytes, struct measurement *measurement);

#endif
