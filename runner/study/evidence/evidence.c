#include "runner/study/evidence/evidence.h"

#include "spank/util/list.h"
#include "spank/util/selection.h"
#include "spank/util/text.h"

const char *const term_names[TERM_COUNT] = {"size",   "weights", "precision", "scenario",
                                            "engine", "version", "unit"};

int evidence_open(struct evidence *evidence, struct error *error)
{
    *evidence = (struct evidence){.naming = evidence->naming,
                                  .ignored = evidence->ignored,
                                  .texts = json_object(),
                                  .seen = json_object(),
                                  .left_out = json_array(),
                                  .specimens = json_object(),
                                  .machines = json_array(),
                                  .notes = json_object()};
    return evidence->texts && evidence->seen && evidence->left_out && evidence->specimens &&
                   evidence->machines && evidence->notes
               ? 0
               : fail_memory(error);
}

void evidence_release(struct evidence *evidence)
{
    free(evidence->observations);
    free(evidence->rates);
    json_decref(evidence->texts);
    json_decref(evidence->seen);
    json_decref(evidence->left_out);
    json_decref(evidence->specimens);
    json_decref(evidence->machines);
    json_decref(evidence->notes);
}

/* Replaces a text by the evidence's own copy, which is valid UTF-8. */
static bool keep(struct evidence *evidence, const char **text)
{
    const char *key = *text ? *text : "";
    json_t *kept = json_object_get(evidence->texts, key);
    if (!kept && json_object_set_new_nocheck(evidence->texts, key, kept = json_text(key)) < 0)
        return false;
    *text = json_string_value(kept);
    return true;
}

int evidence_add_rate(struct evidence *evidence, double rate, struct error *error)
{
    double *rates = list_make_room(evidence->rates, evidence->rate_count, sizeof *rates);
    if (!rates)
        return fail_memory(error);
    (evidence->rates = rates)[evidence->rate_count++] = rate;
    return 0;
}

int evidence_add(struct evidence *evidence, struct observation observation, struct error *error)
{
    struct observation *all = list_make_room(evidence->observations, evidence->count, sizeof *all);
    if (!all)
        return fail_memory(error);
    evidence->observations = all;
    if (!observation.suite || !*observation.suite)
        observation.suite = selection_suite_of(observation.workload);
    if (!observation.suite)
        observation.suite = "other";
    bool kept = keep(evidence, &observation.workload) && keep(evidence, &observation.suite) &&
                keep(evidence, &observation.platform) && keep(evidence, &observation.node) &&
                keep(evidence, &observation.job) && keep(evidence, &observation.tag) &&
                keep(evidence, &observation.comment_key);
    for (size_t term = 0; term < TERM_COUNT; term++) {
        if (evidence->ignored >> term & 1)
            observation.terms[term] = NULL;
        kept = kept && keep(evidence, &observation.terms[term]);
    }
    for (size_t manner = 0; manner < MANNER_COUNT; manner++)
        kept = kept && keep(evidence, &observation.manners[manner]);
    if (!kept)
        return fail_memory(error);
    const struct observation *last = evidence->count ? &all[evidence->count - 1] : NULL;
    observation.first_rate = last ? last->first_rate + last->rate_count : 0;
    observation.rate_count = evidence->rate_count - observation.first_rate;
    all[evidence->count++] = observation;
    return 0;
}

int evidence_leave_out(struct evidence *evidence, const struct observation *observation,
                       const char *source, const char *reason, struct error *error)
{
    return json_push(evidence->left_out,
                     json_pack("{so so so so}", "workload", json_known(observation->workload),
                               "platform", json_known(observation->platform), "source",
                               json_text(source), "reason", json_text(reason)),
                     error);
}

int evidence_note(struct evidence *evidence, const char *note, struct error *error)
{
    return json_object_set_new(evidence->notes, note, json_true()) < 0 ? fail_memory(error) : 0;
}

/* The native engine's version, if the records agree on one. */
static const char *only_version(const struct evidence *evidence)
{
    const char *version = NULL;
    for (size_t i = 0; i < evidence->count; i++) {
        const struct observation *at = &evidence->observations[i];
        if (*at->comment_key || !text_equal(at->terms[TERM_ENGINE], "native"))
            continue;
        if (version && version != at->terms[TERM_VERSION])
            return NULL;
        version = at->terms[TERM_VERSION];
    }
    return version;
}

int evidence_settle(struct evidence *evidence, struct error *error)
{
    const char *version = only_version(evidence);
    size_t kept = 0;
    bool comments = false;
    for (size_t i = 0; i < evidence->count; i++) {
        struct observation *observation = &evidence->observations[i];
        bool commented = *observation->comment_key;
        if (commented && json_object_get(evidence->seen, observation->comment_key))
            continue;
        if (commented && version && text_equal(observation->terms[TERM_ENGINE], "native"))
            observation->terms[TERM_VERSION] = version;
        comments |= commented;
        evidence->observations[kept++] = *observation;
    }
    evidence->count = kept;
    return comments ? evidence_note(evidence,
                                    "Some results come from job comments, which their owners can "
                                    "edit. A comment has one figure for each run, and no engine "
                                    "version, so that is assumed to agree.",
                                    error)
                    : 0;
}
