/* Refuses work that cannot fit, before the kernel would kill it. */
#ifndef DLBENCH_MEASURE_MEMORY_H
#define DLBENCH_MEASURE_MEMORY_H

#include "runner/record/job.h"

/* `bytes` are one task's. The message has the --mem to ask for. */
int memory_check(const struct job *job, const char *name, size_t bytes, struct error *error);

#endif
