/* What kind of machine this is. */
#ifndef DLBENCH_PLATFORM_H
#define DLBENCH_PLATFORM_H

#include "runner/record/measurement.h"
#include "spank/placement/topology.h"

/* Sets a measurement's platform. Frequency settings are those of `cpu`. */
void platform_describe(const struct topology *topology, unsigned cpu,
                       struct measurement *measurement);
/* Only the host and its CPU model, which need no topology and so next to no time. */
void platform_describe_cpu(struct measurement *measurement);
/* "AMD EPYC 7763 64-Core Processor" becomes "epyc-7763". */
void platform_short_name(const char *model, char *name, size_t size);
/* The L2 cache that the kernels should plan for. */
size_t platform_cache_bytes(const struct topology *topology);

#endif
