/* Platforms scored for a user's own mix of workloads. */
#include "runner/study/analysis/report.h"

#include "spank/util/text.h"

#include <math.h>

static int by_score(const void *a, const void *b)
{
    return highest_first(a, b, "score");
}

/* The platform's throughput over the best one's, or NAN if it has none. */
static double share_of_best(const struct result_groups *results, const char *workload,
                            const char *platform, bool *known)
{
    for (const struct comparison_group *group = results->groups;
         group < results->groups + results->group_count; group++) {
        bool named = text_equal(workload, group->label) ||
                     (text_equal(workload, group->first->workload) && !group->main);
        const struct cell *cell = named ? group_entrant(group, platform) : NULL;
        *known |= named;
        if (cell)
            return cell_per_node(cell) / cell_per_node(group->best);
    }
    return NAN;
}

static json_t *score_mix(const struct result_groups *results, const json_t *weights,
                         const char *platform, struct error *error)
{
    double time = 0, total = 0;
    const char *workload;
    json_t *weight;
    json_object_foreach ((json_t *)weights, workload, weight) {
        bool known = false;
        time += json_number_value(weight) / share_of_best(results, workload, platform, &known);
        total += json_number_value(weight);
        if (!known) {
            refuse(error, "--mix: there is no result for '%s'; use the report's names", workload);
            return NULL;
        }
    }
    return json_pack("{ss so}", "platform", platform, "score", json_figure(total / time));
}

json_t *report_mix(const struct result_groups *results, const json_t *weights, struct error *error)
{
    json_t *list = json_array(), *seen = json_object();
    for (size_t i = 0; weights && list && i < results->cell_count; i++) {
        const char *platform = results->cells[i].first->platform;
        if (!json_object_get(seen, platform))
            list = json_grow(list, json_object_set_new(seen, platform, json_true()) < 0
                                       ? NULL
                                       : score_mix(results, weights, platform, error));
    }
    json_decref(seen);
    return json_sorted(list, by_score);
}
