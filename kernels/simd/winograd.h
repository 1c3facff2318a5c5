/* The input and output transforms of F(4x4, 3x3), at the points 0, 1, -1, 2, -2 and infinity.
 * Each lane is a channel, so a transform is two passes of additions and no shuffle. */
#ifndef DLBENCH_SIMD_WINOGRAD_H
#define DLBENCH_SIMD_WINOGRAD_H

#include "kernels/simd/rows.h"

INLINE void spread(const vector d[WINOGRAD_INPUT], vector out[WINOGRAD_INPUT])
{
    vector even_at_1 = fused(splat(-4), d[2], d[4]), odd_at_1 = fused(splat(-4), d[1], d[3]);
    vector even_at_2 = d[4] - d[2], odd_at_2 = d[3] - d[1];
    out[0] = fused(splat(4), d[0] - d[2], even_at_2);
    out[1] = even_at_1 + odd_at_1;
    out[2] = even_at_1 - odd_at_1;
    out[3] = fused(splat(2), odd_at_2, even_at_2);
    out[4] = fused(splat(-2), odd_at_2, even_at_2);
    out[5] = fused(splat(-4), odd_at_2, d[5] - d[3]);
}

INLINE void collect(const vector m[WINOGRAD_INPUT], vector out[WINOGRAD_OUTPUT])
{
    vector even_at_1 = m[1] + m[2], odd_at_1 = m[1] - m[2];
    vector even_at_2 = m[3] + m[4], odd_at_2 = m[3] - m[4];
    out[0] = m[0] + even_at_1 + even_at_2;
    out[1] = fused(splat(2), odd_at_2, odd_at_1);
    out[2] = fused(splat(4), even_at_2, even_at_1);
    out[3] = fused(splat(8), odd_at_2, odd_at_1) + m[5];
}

static void winograd_input(const float *const *pixels, size_t channels, float *planes,
                           size_t plane_stride)
{
    for (size_t channel = 0; channel < channels; channel += LANES) {
        vector half[WINOGRAD_INPUT][WINOGRAD_INPUT], line[WINOGRAD_INPUT], out[WINOGRAD_INPUT];
        UNROLLED
        for (size_t y = 0; y < WINOGRAD_INPUT; y++) {
            UNROLLED
            for (size_t x = 0; x < WINOGRAD_INPUT; x++)
                line[x] = load(pixels[y * WINOGRAD_INPUT + x] + channel);
            spread(line, half[y]);
        }
        UNROLLED
        for (size_t x = 0; x < WINOGRAD_INPUT; x++) {
            UNROLLED
            for (size_t y = 0; y < WINOGRAD_INPUT; y++)
                line[y] = half[y][x];
            spread(line, out);
            UNROLLED
            for (size_t y = 0; y < WINOGRAD_INPUT; y++)
                store(planes + (y * WINOGRAD_INPUT + x) * plane_stride + channel, out[y]);
        }
    }
}

static void winograd_output(const float *planes, size_t plane_stride,
                            const struct winograd_patch *shared)
{
    const struct winograd_patch patch = *shared;
    const vector floor = splat(patch.epilogue.activation == ACTIVATION_RELU ? 0 : -INFINITY);
    for (size_t channel = 0; channel < patch.channels; channel += LANES) {
        vector half[WINOGRAD_INPUT][WINOGRAD_OUTPUT], line[WINOGRAD_INPUT], out[WINOGRAD_OUTPUT];
        vector bias = patch.epilogue.bias ? load(patch.epilogue.bias + channel) : splat(0);
        UNROLLED
        for (size_t x = 0; x < WINOGRAD_INPUT; x++) {
            UNROLLED
            for (size_t y = 0; y < WINOGRAD_INPUT; y++)
                line[y] = load(planes + (y * WINOGRAD_INPUT + x) * plane_stride + channel);
            collect(line, half[x]);
        }
        UNROLLED
        for (size_t y = 0; y < WINOGRAD_OUTPUT; y++) {
            UNROLLED
            for (size_t x = 0; x < WINOGRAD_INPUT; x++)
                line[x] = half[x][y];
            collect(line, out);
            UNROLLED
            for (size_t x = 0; x < WINOGRAD_OUTPUT; x++) {
                size_t at = y * patch.row_stride + x * patch.pixel_stride + channel;
                if (y >= patch.height || x >= patch.width)
                    continue;
                vector value = out[x] + bias;
                if (patch.epilogue.addend)
                    value += load(patch.epilogue.addend + at);
                store(patch.output + at, greater(floor, value));
            }
        }
    }
}

#endif
