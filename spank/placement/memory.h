/* The memory half of a plan: which NUMA nodes each task draws from. */
#ifndef DLBENCH_PLACEMENT_MEMORY_H
#define DLBENCH_PLACEMENT_MEMORY_H

#include "spank/placement/plan.h"

/* Fills the tasks' nodes once their CPUs are known. */
int memory_plan(struct plan *plan, const struct plan_scope *scope, struct error *error);

#endif
