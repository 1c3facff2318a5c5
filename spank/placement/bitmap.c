#include "spank/placement/bitmap.h"

#include "spank/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { MASK_WORDS = BITMAP_LIMIT / (8 * sizeof(unsigned long)) };

static bool take_number(const char **text, unsigned *number)
{
    char *end;
    if (!isdigit((unsigned char)**text))
        return false;
    unsigned long value = strtoul(*text, &end, 10);
    *text = end;
    *number = (unsigned)value;
    return value < BITMAP_LIMIT;
}

/* hwloc's own parser takes endless ranges and allocates for any number that it is given. */
static bool add_ranges(hwloc_bitmap_t set, const char *next)
{
    for (;;) {
        unsigned first, last;
        if (!take_number(&next, &first))
            return false;
        last = first;
        if (*next == '-') {
            next++;
            if (!take_number(&next, &last) || last < first)
                return false;
        }
        if (hwloc_bitmap_set_range(set, first, (int)last) < 0)
            return false;
        if (*next != ',')
            return *next == '\0';
        next++;
    }
}

hwloc_bitmap_t bitmap_parse(const char *list, struct error *error)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    if (!set) {
        fail_memory(error);
    } else if (!add_ranges(set, list)) {
        refuse(error, "'%.64s' is not a list like 0-3,8 of numbers below %d", list, BITMAP_LIMIT);
        hwloc_bitmap_free(set);
        return NULL;
    }
    return set;
}

struct bitmap_text bitmap_brief(hwloc_const_bitmap_t set)
{
    struct bitmap_text brief = {""};
    size_t room = sizeof brief.text - strlen("...");
    if (hwloc_bitmap_list_snprintf(brief.text, room, set) >= (int)room)
        text_append(brief.text, sizeof brief.text, "...");
    return brief;
}

char *bitmap_list(hwloc_const_bitmap_t set)
{
    char *list;
    return hwloc_bitmap_list_asprintf(&list, set) < 0 ? NULL : list;
}

size_t bitmap_count(hwloc_const_bitmap_t set)
{
    int weight = hwloc_bitmap_weight(set);
    return weight < 0 ? 0 : (size_t)weight;
}

hwloc_bitmap_t bitmap_with(hwloc_bitmap_t set, unsigned bit)
{
    if (set && hwloc_bitmap_set(set, bit) == 0)
        return set;
    hwloc_bitmap_free(set);
    return NULL;
}

hwloc_bitmap_t affinity_get(pid_t thread, struct error *error)
{
    unsigned long mask[MASK_WORDS] = {0};
    if (sched_getaffinity(thread, sizeof mask, (cpu_set_t *)mask) < 0) {
        fail(error, "cannot read the CPU mask: %s", strerror(errno));
        return NULL;
    }
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    if (!cpus || hwloc_bitmap_from_ulongs(cpus, MASK_WORDS, mask) < 0) {
        hwloc_bitmap_free(cpus);
        fail_memory(error);
        return NULL;
    }
    return cpus;
}

int affinity_set(hwloc_const_bitmap_t cpus, struct error *error)
{
    unsigned long mask[MASK_WORDS];
    if (hwloc_bitmap_to_ulongs(cpus, MASK_WORDS, mask) < 0 ||
        sched_setaffinity(0, sizeof mask, (cpu_set_t *)mask) < 0)
        return fail(error, "cannot bind to CPUs %s: %s", bitmap_brief(cpus).text, strerror(errno));
    return 0;
}
