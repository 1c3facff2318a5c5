/* Interpolation on a map, one axis at a time, with PyTorch's pixel centres (align_corners=False).
 */
#ifndef DLBENCH_INTERPOLATION_H
#define DLBENCH_INTERPOLATION_H

#include "kernels/kernels.h"

enum { MOST_TAPS = 32 };

/* Weights on a run of one axis. */
struct taps {
    size_t first, count;
    float weight[MOST_TAPS];
};

/* [y][x][channel] */
struct plane {
    const float *values;
    size_t width, channels;
};

/* The taps of output `index` when an axis is scaled from `from` to `to` pixels. */
typedef struct taps interpolation(size_t index, size_t from, size_t to);
interpolation interpolate_nearest, interpolate_linear, interpolate_cubic;

/* Adds weight at an index, which must not lie before the first one added. */
void taps_add(struct taps *taps, size_t index, float weight);
/* Adds linear interpolation at `position`, held inside an axis of `size`. */
void taps_add_linear(struct taps *taps, float position, size_t size, float weight);
void interpolate_pixel(const struct kernel_set *kernels, const struct plane *plane,
                       const struct taps *down, const struct taps *across, float *output);

/* The index of the first of the largest values. */
size_t largest_index(const struct kernel_set *kernels, const float *values, size_t count);

#endif
