/* NEON: a 6x16 tile holds its sums in 24 of the 32 registers. */
#define LANES 4
#define TILE_ROWS 6
#define TILE_VECTORS 4

#include "kernels/simd/vector.h"

#include <arm_neon.h>

INLINE vector fused(vector a, vector b, vector c)
{
    return vfmaq_f32(c, a, b);
}

INLINE vector greater(vector a, vector b)
{
    return vmaxq_f32(a, b);
}

INLINE vector load_first(const float *from, size_t count)
{
    return (vector){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

INLINE void store_first(float *to, vector value, size_t count)
{
    to[0] = value[0];
    if (count > 1)
        to[1] = value[1];
    if (count > 2)
        to[2] = value[2];
}

INLINE vector load_bfloat(const uint16_t *from)
{
    return (vector)vshll_n_u16(vld1_u16(from), 16);
}

INLINE bool any_greater(vector a, vector b)
{
    return vmaxvq_u32(vcgtq_f32(a, b));
}

#include "kernels/simd/set.h"

const struct kernel_set kernels_neon = SIMD_KERNEL_SET("neon");
