/* What Slurm gave this step and this task. */
#ifndef DLBENCH_STEP_H
#define DLBENCH_STEP_H

#include "spank/placement/plan.h"

#include <slurm/spank.h>

struct step {
    uint32_t job_id;
    uint32_t local_tasks; /* on this node */
    uint32_t local_task, global_task;
};

/* Call it in task_init. */
int step_read(spank_t spank, struct step *step, struct error *error);
/* Whether this is the job's script, its salloc shell or its first srun. */
bool step_opens_job(spank_t spank);
/* The CPUs of the step's cores that the kernel will grant, for the caller to free. `mask` is
 * the task's present one. The set is empty if Slurm's picture of the node is not hwloc's. */
hwloc_bitmap_t step_cpus(spank_t spank, const struct topology *topology, hwloc_const_bitmap_t mask,
                         struct error *error);

#endif
