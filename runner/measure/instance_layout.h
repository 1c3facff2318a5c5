/* How a task's threads are shared among instances, and its weights among them. */
#ifndef DLBENCH_INSTANCE_LAYOUT_H
#define DLBENCH_INSTANCE_LAYOUT_H

#include "runner/engines/engine.h"
#include "runner/measure/task_placement.h"

int instance_layout_make(const struct task_placement *placement, size_t instances,
                         struct instance_layout *layout, struct error *error);
/* Whether an instance of `threads` needs other weights than the one before it. Those on one NUMA
 * node share them, unless the policy sends all memory elsewhere. */
bool instance_starts_replica(const struct task_placement *placement, size_t instance,
                             size_t threads);

#endif
