#include "tests/unit/expect.h"

#include "spank/util/numbers.h"

#include <stdlib.h>

size_t pick(size_t lowest, size_t highest)
{
    static unsigned short seed[3] = {20, 26, 12};
    return lowest + (size_t)nrand48(seed) % (highest - lowest + 1);
}

float *random_floats(size_t count)
{
    float *values = malloc(larger(1, count) * sizeof *values);
    check(values, "out of memory");
    for (size_t i = 0; i < count; i++)
        values[i] = (float)pick(0, 20000) / 10000 - 1;
    return values;
}
