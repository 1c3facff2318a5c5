/* A plan drawn for a terminal: sockets, NUMA nodes, caches and cores, and then each task. */
#ifndef DLBENCH_CLI_PICTURE_H
#define DLBENCH_CLI_PICTURE_H

#include "spank/placement/plan.h"

void picture_print(const struct plan *plan, const struct plan_scope *scope);

#endif
