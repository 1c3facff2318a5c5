/* What happens to one task between fork and exec. */
#ifndef DLBENCH_TASK_H
#define DLBENCH_TASK_H

#include "spank/placement/topology.h"
#include "spank/plugin/site.h"

/* Plans, binds, exports and announces. */
int task_place(spank_t spank, const struct site *site, const struct topology *topology,
               struct error *error);
/* Records Slurm's own placement of the job, if it can, and changes nothing. */
void task_observe(spank_t spank, const struct site *site, const struct topology *topology);

#endif
