/* Sets of CPUs or NUMA nodes, by the kernel's numbers, and their form as Linux lists. */
#ifndef DLBENCH_BITMAP_H
#define DLBENCH_BITMAP_H

#include "spank/util/error.h"

#include <hwloc.h>
#include <sys/types.h>

/* CPU and node numbers stay below this; the kernel's own limit is 8192. */
enum { BITMAP_LIMIT = 16384 };

/* NOLINTBEGIN(bugprone-macro-parentheses): `bit` is a name that is declared here. */
#define for_each_bit(bit, set)                                                                     \
    for (int bit = hwloc_bitmap_first(set); (bit) >= 0; (bit) = hwloc_bitmap_next(set, bit))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Parses "0-3,8". The caller frees the set with hwloc_bitmap_free. */
hwloc_bitmap_t bitmap_parse(const char *list, struct error *error);

/* A list held by value, for messages; a very long one ends in "...". */
struct bitmap_text {
    char text[256];
};
struct bitmap_text bitmap_brief(hwloc_const_bitmap_t set);
/* The whole list, for the caller to free; NULL without memory. */
char *bitmap_list(hwloc_const_bitmap_t set);
size_t bitmap_count(hwloc_const_bitmap_t set);
/* For building a set in a loop: on failure it frees the set and gives NULL, which it accepts. */
hwloc_bitmap_t bitmap_with(hwloc_bitmap_t set, unsigned bit);

/* A thread's CPU mask; thread 0 is the caller. The caller frees the set. */
hwloc_bitmap_t affinity_get(pid_t thread, struct error *error);
int affinity_set(hwloc_const_bitmap_t cpus, struct error *error);

#endif
