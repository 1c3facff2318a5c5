/* AVX2 with FMA: a 6x16 tile holds its sums in 12 of the 16 registers. */
#define LANES 8
#define TILE_ROWS 6
#define TILE_VECTORS 2

#include "kernels/simd/vector.h"

#include <immintrin.h>

INLINE vector fused(vector a, vector b, vector c)
{
    return _mm256_fmadd_ps(a, b, c);
}

INLINE vector greater(vector a, vector b)
{
    return _mm256_max_ps(a, b);
}

INLINE __m256i first_lanes(size_t count)
{
    return (__m256i)((integers){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count);
}

INLINE vector load_first(const float *from, size_t count)
{
    return _mm256_maskload_ps(from, first_lanes(count));
}

INLINE void store_first(float *to, vector value, size_t count)
{
    _mm256_maskstore_ps(to, first_lanes(count), value);
}

INLINE vector load_bfloat(const uint16_t *from)
{
    return (vector)_mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from)),
                                     16);
}

INLINE bool any_greater(vector a, vector b)
{
    return _mm256_movemask_ps((vector)(a > b));
}

#include "kernels/simd/set.h"

const struct kernel_set kernels_avx2 = SIMD_KERNEL_SET("avx2");
