/* Whether workloads rank the platforms alike. */
#include "runner/study/analysis/report.h"

#include "runner/study/statistics/ranks.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_WORKLOADS = 200, MOST_PAIRS = MOST_WORKLOADS * (MOST_WORKLOADS - 1) / 2 };

struct pair {
    const struct comparison_group *a, *b;
    size_t shared;
    struct correlation correlation;
};

struct pairing {
    const struct comparison_group *groups[MOST_WORKLOADS];
    struct pair pairs[MOST_PAIRS];
    size_t group_count, pair_count, left_out;
    double spearman[MOST_PAIRS], kendall[MOST_PAIRS];
};

static int correlate(struct pair *pair, struct permutations **known)
{
    struct error ignored;
    size_t most = pair->a->entrant_count;
    double *values = calloc(2 * most, sizeof *values);
    if (!values)
        return -1;
    for (size_t i = 0; i < most; i++) {
        const struct cell *own = pair->a->entrants[i],
                          *other = group_entrant(pair->b, own->first->platform);
        if (other) {
            values[pair->shared] = cell_per_node(own);
            values[most + pair->shared++] = cell_per_node(other);
        }
    }
    int status =
        ranks_correlate(values, values + most, pair->shared, known, &pair->correlation, &ignored);
    free(values);
    return status;
}

static int pair_up(struct pairing *pairing, const struct result_groups *results)
{
    struct permutations *known = NULL;
    int status = 0;
    for (const struct comparison_group *group = results->groups;
         group < results->groups + results->group_count; group++) {
        if (!group->main && pairing->group_count < MOST_WORKLOADS)
            pairing->groups[pairing->group_count++] = group;
        else
            pairing->left_out += !group->main;
    }
    for (size_t i = 0; i < pairing->group_count; i++) {
        for (size_t j = i + 1; status == 0 && j < pairing->group_count; j++) {
            struct pair *pair = &pairing->pairs[pairing->pair_count++];
            *pair = (struct pair){.a = pairing->groups[i], .b = pairing->groups[j]};
            status = correlate(pair, &known);
        }
    }
    permutations_destroy(known);
    return status;
}

/* Within a suite, or with NULL across suites. */
static json_t *describe_medians(struct pairing *pairing, const char *suite)
{
    size_t count = 0;
    for (const struct pair *pair = pairing->pairs; pair < pairing->pairs + pairing->pair_count;
         pair++) {
        bool within = pair->a->first->suite == pair->b->first->suite;
        if (isnan(pair->correlation.spearman) ||
            (suite ? !within || pair->a->first->suite != suite : within))
            continue;
        pairing->spearman[count] = pair->correlation.spearman;
        pairing->kendall[count++] = pair->correlation.kendall;
    }
    return json_pack("{so so sI}", "median_spearman",
                     json_figure(median_of(pairing->spearman, count)), "median_kendall",
                     json_figure(median_of(pairing->kendall, count)), "pairs", (json_int_t)count);
}

static json_t *describe_pair(const struct pair *pair)
{
    const struct correlation *found = &pair->correlation;
    return json_pack("{so so sI so so so so so}", "a", json_text(pair->a->label), "b",
                     json_text(pair->b->label), "n", (json_int_t)pair->shared, "spearman",
                     json_figure(found->spearman), "spearman_p", json_figure(found->spearman_p),
                     "kendall", json_figure(found->kendall), "kendall_p",
                     json_figure(found->kendall_p), "exact",
                     isnan(found->spearman) ? json_null() : json_boolean(found->exact));
}

static json_t *describe(struct pairing *pairing)
{
    json_t *within = json_object(), *pairs = json_array();
    for (size_t i = 0; i < pairing->group_count; i++) {
        const char *suite = pairing->groups[i]->first->suite;
        if (!json_object_get(within, suite))
            within = json_merge(within, json_pack("{so}", suite, describe_medians(pairing, suite)));
    }
    for (size_t i = 0; i < pairing->pair_count; i++)
        pairs = json_grow(pairs, describe_pair(&pairing->pairs[i]));
    return json_pack("{so so so sI}", "within", within, "across", describe_medians(pairing, NULL),
                     "pairs", pairs, "workloads_left_out", (json_int_t)pairing->left_out);
}

json_t *report_similarity(const struct result_groups *results)
{
    struct pairing *pairing = calloc(1, sizeof *pairing);
    json_t *part = pairing && pair_up(pairing, results) == 0 ? describe(pairing) : NULL;
    free(pairing);
    return part;
}
