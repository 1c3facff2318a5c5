/* Small arithmetic on sizes. */
#ifndef DLBENCH_NUMBERS_H
#define DLBENCH_NUMBERS_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t divide_up(size_t value, size_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline size_t round_up(size_t value, size_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

/* Where part `index` starts when `total` items are cut into `parts` nearly equal runs. */
static inline size_t share_start(size_t total, size_t parts, size_t index)
{
    return total * index / parts;
}

#endif
