/* Loops that do nothing but reach the machine's limits. */
#ifndef DLBENCH_SIMD_LIMITS_H
#define DLBENCH_SIMD_LIMITS_H

#include "kernels/simd/vector.h"

/* Independent sums, enough to hide the latency of two or four multiply-add units. */
enum { CHAINS = TILE_ROWS * TILE_VECTORS };

static double multiply_add(size_t turns, float *sink)
{
    const vector factor = splat(*sink), term = splat(1 - *sink);
    vector sums[CHAINS], total = {0};
    UNROLLED
    for (int i = 0; i < CHAINS; i++)
        sums[i] = factor + (float)i;
    for (size_t turn = 0; turn < turns; turn++) {
        UNROLLED
        for (int i = 0; i < CHAINS; i++)
            sums[i] = fused(sums[i], factor, term);
    }
    UNROLLED
    for (int i = 0; i < CHAINS; i++)
        total += sums[i];
    sink[1] = lane_sum(total);
    return 2.0 * LANES * CHAINS * (double)turns;
}

static float read_through(const float *values, size_t count)
{
    enum { SIDE_BY_SIDE = 4 };
    integers seen[SIDE_BY_SIDE] = {{0}};
    for (size_t i = 0; i < count; i += (size_t)SIDE_BY_SIDE * LANES) {
        UNROLLED
        for (size_t v = 0; v < SIDE_BY_SIDE; v++)
            seen[v] |= (integers)load(values + i + v * LANES);
    }
    return lane_sum((vector)(seen[0] | seen[1] | seen[2] | seen[3]));
}

#endif
