/* How a task's threads are shared among instances, and its weights among them. */
#ifndef DLBENCH_LAYOUT_H
#define DLBENCH_LAYOUT_H

#include "runner/engines/engine.h"
#include "runner/measure/placing.h"

int layout_make(const struct placing *placing, size_t instances, struct layout *layout,
                struct error *error);
/* Whether an instance of `threads` needs other weights than the one before it. Those on one NUMA
 * node share them, unless the policy sends all memory elsewhere. */
bool layout_starts_replica(const struct placing *placing, size_t instance, size_t threads);

#endif
