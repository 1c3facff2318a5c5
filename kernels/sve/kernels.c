/* SVE, built once for each vector length: 256 bits as on Graviton3, and 512 as on A64FX. With 128
 * bits it offers nothing over NEON. A tile holds its sums in 24 of the 32 registers. */
#define LANES (__ARM_FEATURE_SVE_BITS / 32)
#define TILE_ROWS 6
#define TILE_VECTORS 4

#include "kernels/simd/vector.h"

#include <arm_sve.h>

INLINE vector fused(vector a, vector b, vector c)
{
    return svmla_f32_x(svptrue_b32(), c, a, b);
}

INLINE vector greater(vector a, vector b)
{
    return svmax_f32_x(svptrue_b32(), a, b);
}

INLINE vector load_first(const float *from, size_t count)
{
    return svld1_f32(svwhilelt_b32_u64(0, count), from);
}

INLINE void store_first(float *to, vector value, size_t count)
{
    svst1_f32(svwhilelt_b32_u64(0, count), to, value);
}

INLINE vector load_bfloat(const uint16_t *from)
{
    return svreinterpret_f32_u32(
        svlsl_n_u32_x(svptrue_b32(), svld1uh_u32(svptrue_b32(), from), 16));
}

INLINE bool any_greater(vector a, vector b)
{
    return svptest_any(svptrue_b32(), svcmpgt_f32(svptrue_b32(), a, b));
}

#include "kernels/simd/set.h"

#if __ARM_FEATURE_SVE_BITS == 256
const struct kernel_set kernels_sve256 = SIMD_KERNEL_SET("sve256");
#else
const struct kernel_set kernels_sve512 = SIMD_KERNEL_SET("sve512");
#endif
