/* Where in a task's mask two groups of CPUs at a given distance can be found. */
#ifndef DLBENCH_DISTANCE_H
#define DLBENCH_DISTANCE_H

#include "spank/placement/topology.h"

/* The most that two CPUs share. */
enum distance {
    DISTANCE_CORE,
    DISTANCE_L3,
    DISTANCE_NUMA,
    DISTANCE_SOCKET,
    DISTANCE_MACHINE,
    DISTANCE_COUNT
};

/* Finds two sides of up to `most` CPUs each, one CPU to a core, such that the sides' CPUs pair off
 * at that distance and each side keeps to one such part. Gives how many each side has, perhaps 0.
 */
size_t distance_find(const struct topology *topology, hwloc_const_bitmap_t mask,
                     enum distance distance, size_t most, unsigned *const sides[2]);

#endif
