/* Arrays that grow. */
#ifndef DLBENCH_LIST_H
#define DLBENCH_LIST_H

#include <stdint.h>
#include <stdlib.h>

/* Makes room for one more after `count` items, in an array that only this has sized. Gives the
 * array, which may have moved, or NULL without memory; the old one then stays. */
static inline void *list_make_room(void *items, size_t count, size_t item_bytes)
{
    if (count & (count - 1))
        return items;
    return count > SIZE_MAX / 2 / item_bytes ? NULL
                                             : realloc(items, (count ? 2 * count : 1) * item_bytes);
}

#endif
