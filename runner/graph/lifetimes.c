#include "runner/graph/lifetimes.h"

#include "spank/util/numbers.h"

#include <stdlib.h>
#include <string.h>

static int larger_first(const void *a, const void *b, void *context)
{
    const struct lifetime *blocks = context;
    size_t i = *(const size_t *)a, j = *(const size_t *)b;
    if (blocks[i].bytes != blocks[j].bytes)
        return blocks[i].bytes > blocks[j].bytes ? -1 : 1;
    return i < j ? -1 : 1;
}

/* The lowest offset that is free for all of the block's life; `placed` is in order of offset. */
static size_t first_fit(const struct lifetime *blocks, const size_t *placed, size_t count,
                        const struct lifetime *block)
{
    size_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        const struct lifetime *other = &blocks[placed[i]];
        if (other->last < block->first || other->first > block->last)
            continue;
        if (other->offset >= offset + block->bytes)
            break;
        offset = larger(offset, round_up(other->offset + other->bytes, LIFETIME_ALIGNMENT));
    }
    return offset;
}

int lifetimes_place(struct lifetime *blocks, size_t count, size_t *total, struct error *error)
{
    size_t *order = calloc(count + 1, sizeof *order);
    if (!order)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, larger_first, blocks);

    /* The front of `order` turns into the placed blocks as the rest is used up. */
    *total = 0;
    for (size_t done = 0; done < count && blocks[order[done]].bytes; done++) {
        size_t index = order[done], at = done;
        struct lifetime *block = &blocks[index];
        block->offset = first_fit(blocks, order, done, block);
        *total = larger(*total, round_up(block->offset + block->bytes, LIFETIME_ALIGNMENT));
        while (at > 0 && blocks[order[at - 1]].offset > block->offset)
            at--;
        memmove(order + at + 1, order + at, (done - at) * sizeof *order);
        order[at] = index;
    }
    free(order);
    return 0;
}
