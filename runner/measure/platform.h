/* What kind of machine this is. */
#ifndef DLBENCH_PLATFORM_H
#define DLBENCH_PLATFORM_H

#include "runner/formats/json.h"
#include "spank/placement/topology.h"

/* A record's "platform". Frequency settings are those of `cpu`. */
json_t *platform_describe(const struct topology *topology, unsigned cpu);
/* Only the host and its CPU model, which need no topology and so next to no time. */
json_t *platform_describe_cpu(void);
/* "AMD EPYC 7763 64-Core Processor" becomes "epyc-7763". */
void platform_short_name(const char *model, char *name, size_t size);
/* The L2 cache that the kernels should plan for. */
size_t platform_cache_bytes(const struct topology *topology);

#endif
