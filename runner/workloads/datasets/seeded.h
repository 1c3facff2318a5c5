/* Seeded values, the same on every machine. Each depends only on a name and its own index, so
 * any thread can make any part. Changing this changes every record's weights digest. */
#ifndef DLBENCH_SEEDED_H
#define DLBENCH_SEEDED_H

#include "kernels/shape.h"

#include <stdint.h>

void seeded_floats(const char *name, struct seeding seeding, size_t first, size_t count,
                   float *values);
/* Evenly from 0 to `limit` - 1. */
int32_t seeded_index(const char *name, size_t limit, size_t position);

#endif
