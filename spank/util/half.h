/* The two 16-bit floating-point formats. */
#ifndef DLBENCH_HALF_H
#define DLBENCH_HALF_H

#include <stdint.h>
#include <string.h>

static inline float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float float_from_bfloat(uint16_t bits)
{
    return float_from_bits((uint32_t)bits << 16);
}

static inline float float_from_half(uint16_t bits)
{
    uint32_t exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
    float size = (float)fraction * 0x1p-24F;
    if (exponent)
        size = float_from_bits((exponent == 0x1f ? 0xff : exponent + 112) << 23 | fraction << 13);
    return bits >> 15 ? -size : size;
}

/* Rounds to the nearest, and a tie to even. */
static inline uint16_t bfloat_from_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

#endif
