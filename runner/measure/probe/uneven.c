/* Reading the finished matrix of NUMA nodes. */
#include "runner/measure/probe/probe.h"

#include "spank/util/numbers.h"

#include <math.h>

static const double notable_ratio = 1.2;

json_t *probe_cell(const struct probe *probe, double from, double to)
{
    size_t index;
    json_t *cell;
    json_array_foreach (json_at(probe->found, "numa"), index, cell)
        if (json_figure_at(cell, "from") == from && json_figure_at(cell, "to") == to)
            return cell;
    return NULL;
}

static int by_cell(const void *a, const void *b)
{
    const json_t *x = *(json_t *const *)a, *y = *(json_t *const *)b;
    double order = (json_figure_at(x, "from") - json_figure_at(y, "from")) * BITMAP_LIMIT +
                   json_figure_at(x, "to") - json_figure_at(y, "to");
    return (order > 0) - (order < 0);
}

int probe_find_uneven(struct probe *probe, struct error *error)
{
    static const char *const figures[][2] = {{"read_gbs", "GB/s"}, {"ns", "ns"}};
    const json_t *first_local = NULL;
    json_t *cell;
    size_t index;
    json_t *cells = json_sorted(json_incref(json_at(probe->found, "numa")), by_cell);
    if (json_put(probe->found, "numa", cells, error) < 0)
        return -1;
    json_array_foreach (cells, index, cell) {
        double from = json_figure_at(cell, "from"), to = json_figure_at(cell, "to");
        first_local = first_local || from != to ? first_local : cell;
        const json_t *twin = from == to  ? first_local
                             : from < to ? probe_cell(probe, to, from)
                                         : NULL;
        for (size_t i = 0; twin && i < COUNT_OF(figures); i++) {
            double own = json_figure_at(cell, figures[i][0]),
                   its = json_figure_at(twin, figures[i][0]);
            if (fmax(own / its, its / own) > notable_ratio &&
                json_push(
                    json_at(probe->found, "uneven"),
                    json_format("node %.0f to %.0f has %.1f %s, but node %.0f to %.0f has %.1f",
                                from, to, own, figures[i][1], json_figure_at(twin, "from"),
                                json_figure_at(twin, "to"), its),
                    error) < 0)
                return -1;
        }
    }
    return 0;
}
