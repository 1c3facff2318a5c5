/* A sliding window over [batch][z][y][x][channel]. Windows overlap by half, and each turn of a loop
 * takes the next. */
#ifndef DLBENCH_VOLUMES_H
#define DLBENCH_VOLUMES_H

#include "runner/graph/graph.h"

size_t volume_windows(const struct tensor *volume, size_t side);
struct tensor *layer_cut_window(struct graph *graph, struct tensor *volume, size_t side);
/* Adds a window's results to `sums`, under a Gaussian that is normalised over all windows. */
void layer_blend_window(struct graph *graph, struct tensor *window, struct tensor *sums);
/* The index of each run's largest channel, as a byte. */
struct tensor *layer_largest_channel(struct graph *graph, struct tensor *input);

#endif
