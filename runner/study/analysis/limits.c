/* What probe and corun add to a report: rooflines, and interference. */
#include "runner/study/analysis/report.h"

#include <math.h>
#include <string.h>

/* Between the measured thread counts the curve is taken as straight, and beyond them as flat. */
static double bandwidth_for(const json_t *curve, double threads)
{
    double last_threads = 0, last = 0;
    for (size_t i = 0; i < json_array_size(curve); i++) {
        double count = json_figure_at(json_array_get(curve, i), "threads"),
               rate = json_figure_at(json_array_get(curve, i), "read_gbs");
        if (count >= threads)
            return last + (rate - last) * (threads - last_threads) / (count - last_threads);
        last_threads = count;
        last = rate;
    }
    return last > 0 ? last : NAN;
}

static json_t *place_under_roof(const struct cell *cell, const json_t *probe)
{
    const struct observation *seen = cell->first;
    double cores = seen->cores > 0 ? seen->cores / seen->extents[EXTENT_NODES] : NAN,
           intensity = seen->flops / seen->bytes;
    double compute = cores > 1 ? json_figure_at(probe, "peak.all_gflops") /
                                     json_figure_at(probe, "peak.cores") * cores
                               : json_figure_at(probe, "peak.one_gflops") * cores;
    double memory = intensity * bandwidth_for(json_at(probe, "bandwidth"), cores);
    double achieved = cell_per_node(cell) * seen->flops / 1e9;
    const char *limit = isnan(compute + memory) ? NOT_ENOUGH_DATA
                        : memory < compute      ? "memory"
                                                : "compute";
    return json_merge(cell_heading(cell),
                      json_pack("{so so so so ss}", "flops_per_byte", json_figure(intensity),
                                "gflops", json_figure(achieved), "roof_gflops",
                                json_figure(fmin(compute, memory)), "percent_of_roof",
                                json_figure(100 * achieved / fmin(compute, memory)), "limit",
                                limit));
}

static json_t *describe_limits(const struct tally *tally, const char *platform, const json_t *probe)
{
    json_t *points = json_array();
    const json_t *curve = json_at(probe, "bandwidth");
    for (const struct contest *contest = tally->contests;
         contest < tally->contests + tally->contest_count; contest++) {
        const struct cell *cell = contest_entrant(contest, platform);
        if (cell && cell->first->flops > 0 && cell->first->bytes > 0)
            points = json_grow(points, place_under_roof(cell, probe));
    }
    return json_pack("{ss so sO so}", "platform", platform, "read_gbs",
                     json_figure(bandwidth_for(curve, INFINITY)), "probe", probe, "workloads",
                     points);
}

static bool is_latest_probe(const json_t *machines, size_t index)
{
    const json_t *own = json_array_get(machines, index);
    for (size_t i = 0; i < json_array_size(machines); i++) {
        const json_t *other = json_array_get(machines, i);
        int order = strcmp(json_words_at(other, "record.time"), json_words_at(own, "record.time"));
        if (json_at(other, "record.probe") &&
            json_equal(json_at(other, "platform"), json_at(own, "platform")) &&
            (order ? order > 0 : i > index))
            return false;
    }
    return true;
}

json_t *report_limits(const struct tally *tally)
{
    json_t *list = json_array(), *machine;
    size_t index;
    json_array_foreach (tally->evidence->machines, index, machine)
        if (json_at(machine, "record.probe") && is_latest_probe(tally->evidence->machines, index))
            list = json_grow(list, describe_limits(tally, json_words_at(machine, "platform"),
                                                   json_at(machine, "record.probe")));
    return list;
}

json_t *report_interference(const struct evidence *evidence)
{
    json_t *list = json_array(), *machine;
    size_t index;
    json_array_foreach (evidence->machines, index, machine)
        if (json_at(machine, "record.corun"))
            list = json_grow(list,
                             json_merge(json_pack("{sO}", "platform", json_at(machine, "platform")),
                                        json_incref(json_at(machine, "record.corun"))));
    return list;
}
