#include "runner/workloads/datasets/seeded.h"

#include <string.h>
#include <xxhash.h>

/* SplitMix64, which can be entered at any position. */
static uint64_t draw(uint64_t seed, size_t position)
{
    uint64_t bits = seed + (position + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

void seeded_floats(const char *name, struct seeding seeding, size_t first, size_t count,
                   float *values)
{
    /* A draw gives four 16-bit steps. One integer addition and one rounded product follow, which
     * no compiler can fuse into something that rounds differently. */
    uint64_t seed = XXH3_64bits(name, strlen(name));
    float step = seeding.spread / 32768;
    int32_t offset = (int32_t)(seeding.centre / step) - 32768;
    for (size_t at = first, end = first + count; at < end;) {
        uint64_t bits = draw(seed, at / 4);
        if (at % 4 || end - at < 4) {
            *values++ = (float)((uint16_t)(bits >> at++ % 4 * 16) + offset) * step;
            continue;
        }
        uint16_t steps[4];
        memcpy(steps, &bits, sizeof steps);
        for (size_t i = 0; i < 4; i++)
            values[i] = (float)(steps[i] + offset) * step;
        values += 4;
        at += 4;
    }
}

int32_t seeded_index(const char *name, size_t limit, size_t position)
{
    return (int32_t)(draw(XXH3_64bits(name, strlen(name)), position) % limit);
}
