/* AVX-512's tiles and lanes in plain C, so that its logic is checked on any CPU. */
#define LANES 16
#define TILE_ROWS 6
#define TILE_VECTORS 4
/* Speed is no matter here, and compiling time is. */
#define INLINE static
#define UNROLLED

/* Without inlining, GCC cannot see that a tile uses only the sums that it has set. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include "kernels/simd/vector.h"

#include "spank/util/half.h"
#include "tests/unit/sweeps.h"

INLINE vector fused(vector a, vector b, vector c)
{
    return a * b + c;
}

INLINE vector greater(vector a, vector b)
{
    return choose(a > b, a, b);
}

INLINE vector load_first(const float *from, size_t count)
{
    vector value = {0};
    memcpy(&value, from, count * sizeof *from);
    return value;
}

INLINE void store_first(float *to, vector value, size_t count)
{
    memcpy(to, &value, count * sizeof *to);
}

INLINE vector load_bfloat(const uint16_t *from)
{
    vector value = {0};
    for (int i = 0; i < LANES; i++)
        value[i] = float_from_bfloat(from[i]);
    return value;
}

INLINE bool any_greater(vector a, vector b)
{
    return lane_sum(choose(a > b, splat(1), splat(0))) > 0;
}

#include "kernels/simd/set.h"

const struct kernel_set kernels_wide = SIMD_KERNEL_SET("wide");
