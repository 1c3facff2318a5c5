#include "runner/measure/memory.h"

#include "runner/measure/observe/counters.h"

#include <math.h>

int memory_check(const struct job *job, const char *name, size_t bytes, struct error *error)
{
    const double mebibyte = 1 << 20, program = 100 * mebibyte;
    double own = (double)bytes + program, all = own * (double)job->local_tasks;
    double available = counters_memory_bytes();
    double granted = job->memory_mb > 0 ? (double)job->memory_mb * mebibyte : NAN;
    /* The other tasks may have taken their part of the free memory already. */
    if (!(own > available || all > granted))
        return 0;
    return refuse(
        error, "%s needs %.0f MiB on this node, but has %.0f; add --mem=%.0fM, or use --size small",
        name, ceil(all / mebibyte), fmin(available, granted) / mebibyte,
        ceil(1.05 * all / mebibyte));
}
