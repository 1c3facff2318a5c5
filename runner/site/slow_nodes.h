/* Nodes that are slower than their peers at the very same measurement. `speeds` is a JSON object
 * that starts empty. */
#ifndef DLBENCH_SLOW_NODES_H
#define DLBENCH_SLOW_NODES_H

#include "runner/record/measurement.h"

/* Ignores what is not a measurement on one node. Turns its figure into a rate. */
int speeds_add(json_t *speeds, struct measurement *entry, struct error *error);
/* A new list, slowest first, of the nodes whose median is under 90% of the median node's, among
 * three nodes or more. */
json_t *speeds_slow_nodes(json_t *speeds);

#endif
