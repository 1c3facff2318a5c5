/* Tells whether this process was suspended: by SIGSTOP, as scontrol suspend and gang scheduling
 * send it, or by a cgroup's freezer. The clock runs on meanwhile, so the pause would count as work.
 */
#ifndef DLBENCH_SUSPENSION_H
#define DLBENCH_SUSPENSION_H

#include "runner/record/measurement.h"

struct suspension *suspension_watch(struct error *error);
/* Stops watching, and frees the watcher. A suspension makes the measurement invalid, unless that is
 * NULL. */
void suspension_finish(struct suspension *suspension, struct measurement *measurement);
/* For a suspension that was seen in another way. */
void suspension_invalidate(struct measurement *measurement);

#endif
