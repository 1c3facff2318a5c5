/* The --dlbench-* options of srun, sbatch and salloc. */
#ifndef DLBENCH_PLUGIN_OPTIONS_H
#define DLBENCH_PLUGIN_OPTIONS_H

#include "spank/placement/request.h"
#include "spank/util/selection.h"

#include <slurm/spank.h>

enum option_id {
    OPTION_PLACEMENT,
    OPTION_NUMA,
    OPTION_THREADS,
    OPTION_SMT,
    OPTION_PIN,
    OPTION_NEAR,
    OPTION_WORKLOAD,
    OPTION_REPEATS,
    OPTION_TAG,
    OPTION_MEASURE,
    OPTION_VERBOSE,
    OPTION_COUNT,
};

struct options {
    bool any; /* whether the job gave any at all */
    struct request request;
    char workload[1024], repeats[32], tag[SELECTION_TAG_BYTES + 1];
    bool measure, verbose;
    struct error faults[OPTION_COUNT]; /* values that reached the node unchecked */
};

/* Slurm's callbacks carry no context, so there is one set for the process. */
extern struct options job_options;

void options_register(spank_t spank);
/* Fails if the last value of any option was refused. */
int options_check(struct error *error);

#endif
