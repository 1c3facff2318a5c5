/* The memory planner: blocks that are never alive together share their bytes. */
#ifndef DLBENCH_LIFETIMES_H
#define DLBENCH_LIFETIMES_H

#include "spank/util/error.h"

#include <stddef.h>

enum { LIFETIME_ALIGNMENT = 64 };

struct lifetime {
    size_t bytes;       /* 0 for a block that is not used */
    size_t first, last; /* the steps in which it is alive, both included */
    size_t offset;      /* the result */
};

int lifetimes_place(struct lifetime *blocks, size_t count, size_t *total, struct error *error);

#endif
