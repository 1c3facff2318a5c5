/* --dlbench-measure: puts `dlbench wrap` in front of a task's command. */
#ifndef DLBENCH_LAUNCH_H
#define DLBENCH_LAUNCH_H

#include "spank/util/error.h"

#include <slurm/spank.h>
#include <stdbool.h>

/* Fails on a Slurm that is too old for it. */
int launch_check(struct error *error);
/* Call it in task_init. A job's script and dlbench's own commands are left as they are. */
int launch_wrapped(spank_t spank, const char *program, bool *wrapped, struct error *error);

#endif
