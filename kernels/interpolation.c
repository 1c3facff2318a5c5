#include "kernels/interpolation.h"

#include "spank/util/numbers.h"

#include <math.h>

void taps_add(struct taps *taps, size_t index, float weight)
{
    if (taps->count == 0)
        taps->first = index;
    size_t at = smaller(index - taps->first, MOST_TAPS - 1);
    for (; taps->count <= at; taps->count++)
        taps->weight[taps->count] = 0;
    taps->weight[at] += weight;
}

void taps_add_linear(struct taps *taps, float position, size_t size, float weight)
{
    position = position > 0 ? position : 0;
    size_t low = smaller((size_t)position, size - 1);
    float share = low + 1 < size ? position - (float)low : 0;
    taps_add(taps, low, weight * (1 - share));
    if (share > 0)
        taps_add(taps, low + 1, weight * share);
}

static float source_of(size_t index, size_t from, size_t to)
{
    return (float)from / (float)to * ((float)index + 0.5F) - 0.5F;
}

struct taps interpolate_nearest(size_t index, size_t from, size_t to)
{
    return (struct taps){index * from / to, 1, {1}};
}

struct taps interpolate_linear(size_t index, size_t from, size_t to)
{
    struct taps taps = {0};
    taps_add_linear(&taps, source_of(index, from, to), from, 1);
    return taps;
}

struct taps interpolate_cubic(size_t index, size_t from, size_t to)
{
    const float a = -0.75F, position = source_of(index, from, to);
    struct taps taps = {0};
    for (long first = (long)floorf(position) - 1, at = first; at < first + 4; at++) {
        float x = fabsf(position - (float)at);
        float weight =
            x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
        taps_add(&taps, at < 0 ? 0 : smaller((size_t)at, from - 1), weight);
    }
    return taps;
}

void interpolate_pixel(const struct kernel_set *kernels, const struct plane *plane,
                       const struct taps *down, const struct taps *across, float *output)
{
    const float *runs[MOST_TAPS * MOST_TAPS];
    float weights[MOST_TAPS * MOST_TAPS];
    size_t terms = 0;
    for (size_t y = 0; y < down->count; y++) {
        for (size_t x = 0; x < across->count; x++, terms++) {
            runs[terms] = plane->values +
                          ((down->first + y) * plane->width + across->first + x) * plane->channels;
            weights[terms] = down->weight[y] * across->weight[x];
        }
    }
    kernels->rows->blend(runs, weights, terms, output, plane->channels);
}

size_t largest_index(const struct kernel_set *kernels, const float *values, size_t count)
{
    size_t best = 0;
    for (size_t next = 0; next < count;) {
        best = next++;
        next += kernels->rows->first_above(values + next, count - next, values[best]);
    }
    return best;
}
