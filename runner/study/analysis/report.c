#include "runner/study/analysis/report.h"

#include <string.h>

static int by_placement(const void *a, const void *b)
{
    const json_t *x = *(json_t *const *)a, *y = *(json_t *const *)b;
    int order = strverscmp(json_words_at(x, "platform"), json_words_at(y, "platform"));
    order = order ? order : strcmp(json_words_at(x, "policy"), json_words_at(y, "policy"));
    return order ? order : strverscmp(json_words_at(x, "cpus"), json_words_at(y, "cpus"));
}

json_t *report_placements(const struct evidence *evidence)
{
    json_t *list = json_array(), *specimen;
    const char *key;
    json_object_foreach (evidence->specimens, key, specimen) {
        const json_t *record = json_at(specimen, "record");
        if (json_text_at(record, "placement.observed.cpus"))
            list = json_grow(
                list,
                json_pack("{sO sO? sO? sO sO? sO?}", "platform", json_at(specimen, "platform"),
                          "policy", json_at(record, "placement.requested.policy"), "memory_policy",
                          json_at(record, "placement.planned.memory_policy"), "cpus",
                          json_at(record, "placement.observed.cpus"), "pages_on",
                          json_at(record, "placement.observed.numa_nodes"), "numa_nodes",
                          json_at(record, "platform.numa_nodes")));
    }
    return json_sorted(list, by_placement);
}

json_t *report_create(const struct tally *tally, const struct report_options *options,
                      struct error *error)
{
    const struct evidence *evidence = tally->evidence;
    json_t *rankings = report_rankings(tally), *leaders = report_leaders(rankings);
    fail_memory(error);
    json_t *report = json_pack(
        "{sn so so so so so so so so so so sf so so sO so}", "answer", "workloads", rankings,
        "leaders", leaders, "mix", report_mix(tally, options->mix, error), "engines",
        report_engines(tally), "rank_similarity", report_similarity(tally), "scaling",
        report_scaling(tally), "placement_effects", report_placement_effects(tally), "variability",
        report_variability(tally), "limits", report_limits(tally), "interference",
        report_interference(evidence), "precision_percent", options->precision_percent, "cells",
        report_cells(tally, options->precision_percent), "placements", report_placements(evidence),
        "left_out", evidence->left_out, "methods", report_methods(tally));
    return report ? json_merge(report, json_pack("{so}", "answer", report_answer(report))) : NULL;
}
