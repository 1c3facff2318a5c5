#include "runner/graph/profile.h"

#include "runner/graph/operation.h"

#include <stdlib.h>
#include <string.h>

static struct name label(const struct node *node, bool by_shape)
{
    const struct operation *operation = node->operation;
    const struct shape *shape = &node->outputs[0]->shape;
    struct name name =
        name_format("%s", operation->variant ? operation->variant(node).text : operation->name);
    if (!by_shape)
        return name;
    return name_format("%s %zu to %s", name.text,
                       node->inputs[0] ? tensor_channels(node->inputs[0]) : 0,
                       shape_text(shape->size, shape->rank).text);
}

static int slowest_first(const void *a, const void *b)
{
    double x = ((const struct profile_row *)a)->seconds,
           y = ((const struct profile_row *)b)->seconds;
    return (x < y) - (x > y);
}

size_t profile_sum(const struct graph *graph, const double *node_seconds, bool by_shape,
                   struct profile_row *rows)
{
    size_t count = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct node *node = &graph->nodes[i];
        if (!node->operation)
            continue;
        struct profile_row *row = rows;
        rows[count] = (struct profile_row){.name = label(node, by_shape)};
        while (strcmp(row->name.text, rows[count].name.text) != 0)
            row++;
        count += row == rows + count;
        row->seconds += node_seconds[i];
        row->macs += node_macs(node, false);
        row->executed_macs += node_macs(node, true);
    }
    qsort(rows, count, sizeof *rows, slowest_first);
    return count;
}
