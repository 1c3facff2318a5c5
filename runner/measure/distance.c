#include "runner/measure/distance.h"

#include "spank/util/numbers.h"

static enum distance between_cores(const struct topology *topology, const struct core *a,
                                   const struct core *b)
{
    if (a == b)
        return DISTANCE_CORE;
    if (a->domain[LEVEL_NUMA] == b->domain[LEVEL_NUMA])
        return topology->has_l3 && a->domain[LEVEL_L3] == b->domain[LEVEL_L3] ? DISTANCE_L3
                                                                              : DISTANCE_NUMA;
    return a->domain[LEVEL_SOCKET] == b->domain[LEVEL_SOCKET] ? DISTANCE_SOCKET : DISTANCE_MACHINE;
}

/* The core's first or second CPU in the mask, or -1. */
static int cpu_of(const struct core *core, hwloc_const_bitmap_t mask, size_t skipped)
{
    for_each_bit (cpu, core->object->cpuset)
        if (hwloc_bitmap_isset(mask, (unsigned)cpu) && skipped-- == 0)
            return cpu;
    return -1;
}

/* The part round `anchor` that a side keeps to is one step smaller than what the sides share. */
static size_t gather(const struct topology *topology, hwloc_const_bitmap_t mask,
                     const struct core *anchor, enum distance within, size_t skipped, size_t most,
                     unsigned *cpus)
{
    size_t count = 0;
    for (const struct core *core = topology->cores;
         core < topology->cores + topology->core_count && count < most; core++) {
        int cpu = between_cores(topology, anchor, core) <= within ? cpu_of(core, mask, 0) : -1;
        if (cpu >= 0 && skipped)
            skipped--;
        else if (cpu >= 0 && cpus)
            cpus[count++] = (unsigned)cpu;
        else
            count += cpu >= 0;
    }
    return count;
}

static size_t find_siblings(const struct topology *topology, hwloc_const_bitmap_t mask, size_t most,
                            unsigned *const sides[2])
{
    size_t count = 0;
    for (const struct core *core = topology->cores;
         core < topology->cores + topology->core_count && count < most; core++) {
        if (cpu_of(core, mask, 1) < 0)
            continue;
        sides[0][count] = (unsigned)cpu_of(core, mask, 0);
        sides[1][count++] = (unsigned)cpu_of(core, mask, 1);
    }
    return count;
}

size_t distance_find(const struct topology *topology, hwloc_const_bitmap_t mask,
                     enum distance distance, size_t most, unsigned *const sides[2])
{
    const struct core *end = topology->cores + topology->core_count;
    size_t best = 0;
    if (distance == DISTANCE_CORE)
        return find_siblings(topology, mask, most, sides);
    /* Two sides in one L3 cache, or in one node that has none, take half of it each. */
    bool halves = distance == DISTANCE_L3 || (distance == DISTANCE_NUMA && !topology->has_l3);
    enum distance within = halves                      ? distance
                           : distance == DISTANCE_NUMA ? DISTANCE_L3
                                                       : DISTANCE_NUMA;
    for (const struct core *a = topology->cores; a < end && best < most; a++) {
        size_t room = cpu_of(a, mask, 0) < 0
                          ? 0
                          : smaller(most, gather(topology, mask, a, within, 0, SIZE_MAX, NULL) /
                                              (halves ? 2 : 1));
        for (const struct core *b = a + 1; b < end && best < room; b++) {
            size_t count = between_cores(topology, a, b) == distance
                               ? gather(topology, mask, b, within, halves ? room : 0, room, NULL)
                               : 0;
            if (count <= best)
                continue;
            best = gather(topology, mask, a, within, 0, count, sides[0]);
            gather(topology, mask, b, within, halves ? count : 0, count, sides[1]);
        }
    }
    return best;
}
