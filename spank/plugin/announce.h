/* Gets any program's placement into the job's comment, by running `dlbench announce` as the user.
 * Call it only in task_init, where root has been dropped for good. */
#ifndef DLBENCH_ANNOUNCE_H
#define DLBENCH_ANNOUNCE_H

#include "spank/plugin/site.h"

/* Waits 200 ms at most. `cpus` and `nodes` are those of all the step's tasks on this node;
 * `nodes` may be empty. With `once`, a job that has any record is left as it is. */
int announce(spank_t spank, const struct site *site, uint32_t job_id, const char *cpus,
             const char *nodes, bool once, struct error *error);
/* Whether the task's command is the runner, which records more than this could. */
bool announce_is_needless(spank_t spank);

#endif
