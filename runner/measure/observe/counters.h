/* The node's and the cgroup's own counters and limits. NAN stands for what cannot be read. */
#ifndef DLBENCH_COUNTERS_H
#define DLBENCH_COUNTERS_H

#include "spank/placement/bitmap.h"

struct counters {
    double busy_seconds, steal_seconds; /* summed over the CPUs asked for */
    double throttled_seconds;           /* by the tightest CPU quota; 0 without one */
    double quota_cpus;
};

struct counters counters_read(hwloc_const_bitmap_t cpus);
double counters_megahertz(unsigned cpu);
/* All sockets' energy so far. It wraps round, so read it often and drop steps backwards. */
double counters_joules(void);
/* What this process may still take: free memory, or less if a cgroup says so. */
double counters_memory_bytes(void);
double counters_peak_bytes(void);
/* Starts the peak afresh, where the kernel allows. */
void counters_reset_peak(void);

#endif
