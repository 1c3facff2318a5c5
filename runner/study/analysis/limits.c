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

static json_t *describe_limits(const struct result_groups *results, const char *platform,
                               const json_t *probe)
{
    json_t *points = json_array();
    const json_t *curve = json_at(probe, "bandwidth");
    for (const struct comparison_group *group = results->groups;
         group < results->groups + results->group_count; group++) {
        const struct cell *cell = group_entrant(group, platform);
        if (cell && cell->first->flops > 0 && cell->first->bytes > 0)
            points = json_grow(points, place_under_roof(cell, probe));
    }
    return json_pack("{ss so sO so}", "platform", platform, "read_gbs",
                     json_figure(bandwidth_for(curve, INFINITY)), "probe", probe, "workloads",
                     points);
}

static const char *time_of(const struct exhibit *exhibit)
{
    return exhibit->record->time ? exhibit->record->time : "";
}

static bool is_latest_probe(const struct exhibits *machines, const struct exhibit *own)
{
    for (const struct exhibit *other = machines->items; other < machines->items + machines->count;
         other++) {
        int order = strcmp(time_of(other), time_of(own));
        if (other->record->probe && other->platform == own->platform &&
            (order ? order > 0 : other > own))
            return false;
    }
    return true;
}

json_t *report_limits(const struct result_groups *results)
{
    const struct exhibits *machines = &results->evidence->machines;
    json_t *list = json_array();
    for (size_t i = 0; i < machines->count; i++) {
        const struct exhibit *machine = &machines->items[i];
        if (!machine->record->probe || !is_latest_probe(machines, machine))
            continue;
        json_t *probe = json_parse(machine->record->probe);
        list = json_grow(list, describe_limits(results, machine->platform, probe));
        json_decref(probe);
    }
    return list;
}

json_t *report_interference(const struct evidence *evidence)
{
    json_t *list = json_array();
    for (size_t i = 0; i < evidence->machines.count; i++) {
        const struct exhibit *machine = &evidence->machines.items[i];
        json_t *corun = json_parse(machine->record->corun);
        if (json_is_object(corun))
            list = json_grow(list, json_merge(json_pack("{ss}", "platform", machine->platform),
                                              json_incref(corun)));
        json_decref(corun);
    }
    return list;
}
