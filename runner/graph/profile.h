/* Where a graph's time goes. */
#ifndef DLBENCH_PROFILE_H
#define DLBENCH_PROFILE_H

#include "runner/graph/graph.h"

/* Nodes of one operator, or of one operator and shape. */
struct profile_row {
    struct name name;
    double seconds, macs, executed_macs;
};

/* Sums the nodes' seconds into `rows`, which has room for one each, slowest first. Gives their
 * number. */
size_t profile_sum(const struct graph *graph, const double *node_seconds, bool by_shape,
                   struct profile_row *rows);

#endif
