/* AVX-512F: a 6x64 tile holds its sums in 24 of the 32 registers. */
#define LANES 16
#define TILE_ROWS 6
#define TILE_VECTORS 4

#include "kernels/simd/vector.h"

#include <immintrin.h>

INLINE vector fused(vector a, vector b, vector c)
{
    return _mm512_fmadd_ps(a, b, c);
}

INLINE vector greater(vector a, vector b)
{
    return _mm512_max_ps(a, b);
}

INLINE vector load_first(const float *from, size_t count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

INLINE void store_first(float *to, vector value, size_t count)
{
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), value);
}

INLINE vector load_bfloat(const uint16_t *from)
{
    return (vector)_mm512_slli_epi32(
        _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from)), 16);
}

INLINE bool any_greater(vector a, vector b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ);
}

#include "kernels/simd/set.h"

const struct kernel_set kernels_avx512 = SIMD_KERNEL_SET("avx512");
