/* The report's sentences: its answer, and its methods as the records tell them. */
#include "runner/study/analysis/report.h"

#include "spank/util/text.h"

#include <string.h>

enum { SENTENCE_BYTES = 2048, MOST_LISTED = 12, MOST_SENTENCES = 500 };

static void list_names(char *text, const json_t *names)
{
    size_t count = json_array_size(names);
    for (size_t i = 0; i < count && i < MOST_LISTED; i++)
        text_append(text, SENTENCE_BYTES, "%s%s", i ? ", " : "",
                    json_string_value(json_array_get(names, i)));
    if (count > MOST_LISTED)
        text_append(text, SENTENCE_BYTES, " and %zu more", count - MOST_LISTED);
}

static json_t *tell_lead(const json_t *leader, size_t compared)
{
    char names[SENTENCE_BYTES] = "";
    list_names(names, json_at(leader, "workloads"));
    return json_format("%s leads %.0f of %zu workload%s, %.0f of them clearly: %s.",
                       json_words_at(leader, "platform"), json_figure_at(leader, "leads"), compared,
                       plural(compared), json_figure_at(leader, "clearly"), names);
}

/* Adds a sentence that lists the workloads with this verdict, if there are any. */
static json_t *tell_verdict(json_t *answer, const json_t *report, const char *verdict,
                            const char *opening)
{
    json_t *names = json_array(), *ranking;
    char text[SENTENCE_BYTES] = "";
    size_t index;
    json_array_foreach (json_at(report, "workloads"), index, ranking)
        if (text_equal(json_text_at(ranking, "verdict"), verdict))
            names = json_grow(names, json_incref(json_at(ranking, "label")));
    list_names(text, names);
    if (*text || !names)
        answer = json_grow(answer, names ? json_format("%s: %s.", opening, text) : NULL);
    json_decref(names);
    return answer;
}

json_t *report_answer(const json_t *report, const struct evidence *evidence)
{
    json_t *answer = json_array(), *item;
    size_t index, compared = 0, stale = evidence->out_of_date;
    size_t left_out = json_array_size(evidence->left_out) - stale;
    const char *name;
    json_array_foreach (json_at(report, "workloads"), index, item)
        compared +=
            json_is_true(json_at(item, "counted")) && json_array_size(json_at(item, "ranking")) > 1;
    json_array_foreach (json_at(report, "leaders"), index, item)
        if (json_figure_at(item, "leads") > 0)
            answer = json_grow(answer, tell_lead(item, compared));
    answer = tell_verdict(answer, report, TOO_CLOSE, "The lead is " TOO_CLOSE);
    answer = tell_verdict(answer, report, NOT_ENOUGH_DATA,
                          "There is " NOT_ENOUGH_DATA
                          " for a verdict, which takes two platforms with two jobs each");
    if (json_figure_at(item = json_array_get(json_at(report, "mix"), 0), "score") > 0)
        answer = json_grow(
            answer, json_format("%s suits the given mix best.", json_words_at(item, "platform")));
    json_array_foreach (json_at(report, "engines"), index, item)
        if (json_text_at(item, "difference"))
            answer = json_grow(answer, json_format("The engines disagree: between %s and %s, %s.",
                                                   json_words_at(item, "workload"),
                                                   json_words_at(item, "against"),
                                                   json_words_at(item, "difference")));
    if (left_out)
        answer = json_grow(answer, json_format("%zu run%s left out as invalid or empty.", left_out,
                                               left_out == 1 ? " is" : "s are"));
    if (stale)
        answer = json_grow(answer, json_format("%zu run%s left out as out of date for the study.",
                                               stale, stale == 1 ? " is" : "s are"));
    json_object_foreach (evidence->mixed_platforms, name, item)
        answer = json_grow(answer,
                           json_format("%s has nodes of more than one kind, so each kind is a "
                                       "platform of its own. To pool them, use --ignore hardware.",
                                       name));
    return answer;
}

/* These append a fact, if it is known. */
static void state(char *text, const char *before, const char *fact)
{
    if (fact)
        text_append(text, SENTENCE_BYTES, "%s%s", before, fact);
}

static void state_number(char *text, const char *before, double fact, const char *after)
{
    if (fact > 0)
        text_append(text, SENTENCE_BYTES, "%s%g%s", before, fact, after);
}

static void describe_platform(char *text, const struct exhibit *specimen)
{
    const struct measurement *record = specimen->record;
    json_t *nodes = json_parse(record->numa_nodes);
    text_format(text, SENTENCE_BYTES, "Platform %s", specimen->platform);
    state(text, " is ", record->cpu_model ? record->cpu_model : record->cpu_name);
    state_number(text, "; sockets ", record->sockets, "");
    state_number(text, ", cores ", record->node_cores, "");
    state_number(text, ", threads a core ", record->threads_per_core, "");
    state_number(text, ", NUMA nodes ", (double)json_array_size(nodes), "");
    state(text, "; Linux ", record->linux_release);
    state(text, ", governor ", record->governor);
    state(text, ", huge pages ", record->huge_pages);
    state(text, "; partition ", record->partition);
    if (record->exclusive != FLAG_UNKNOWN)
        state(text, ", ", record->exclusive == FLAG_YES ? "exclusive nodes" : "shared nodes");
    state_number(text, "; repeats of ", record->duration, " s");
    state(text, "; dlbench ", record->release);
    text_append(text, SENTENCE_BYTES, ".");
    json_decref(nodes);
}

/* Digests would make a sentence for each workload, so they are left to its label. */
static void describe_terms(char *text, const struct observation *seen)
{
    text_format(text, SENTENCE_BYTES, "Measured with");
    for (size_t term = TERM_WORKLOAD + 1; term < TERM_UNIT; term++) {
        const char *value = seen->terms[term];
        bool digest = term == TERM_COMMAND || term == TERM_METRIC ||
                      (term == TERM_WEIGHTS && !text_equal(value, WEIGHTS_SEEDED));
        if (term == TERM_PRECISION || (*value && !digest))
            text_append(text, SENTENCE_BYTES, " %s %s,", term_names[term],
                        *value ? value : "unstated");
    }
    if (*seen->terms[TERM_KERNELS])
        text_append(text, SENTENCE_BYTES, " kernels %s,", seen->terms[TERM_KERNELS]);
    text[strlen(text) - 1] = '.';
}

static json_t *say_once(json_t *sentences, const char *text)
{
    for (size_t i = 0; i < json_array_size(sentences); i++)
        if (text_equal(json_string_value(json_array_get(sentences, i)), text))
            return sentences;
    return json_grow(sentences, json_text(text));
}

json_t *report_methods(const struct result_groups *results)
{
    const struct evidence *evidence = results->evidence;
    char text[SENTENCE_BYTES];
    const char *key;
    size_t repeats = 0;
    for (size_t i = 0; i < evidence->count; i++)
        repeats += evidence->observations[i].rate_count;
    json_t *sentences =
               json_pack("[o]", json_format("The data are %zu repeats from %zu runs, in %zu cells.",
                                            repeats, evidence->count, results->cell_count)),
           *item;
    for (size_t i = 0; i < evidence->specimens.count; i++) {
        describe_platform(text, &evidence->specimens.items[i]);
        sentences = say_once(sentences, text);
    }
    for (size_t i = 0; i < results->cell_count && json_array_size(sentences) < MOST_SENTENCES;
         i++) {
        describe_terms(text, results->cells[i].first);
        sentences = say_once(sentences, text);
    }
    for (size_t term = 0; term < TERM_COUNT; term++)
        if (evidence->ignored >> term & 1)
            sentences =
                json_grow(sentences, json_format("Results are ranked together whatever their %s.",
                                                 term_names[term]));
    json_object_foreach (evidence->notes, key, item)
        sentences = json_grow(sentences, json_text(key));
    sentences = say_once(
        sentences, "Throughput is the harmonic mean of the repeats' rates. Intervals are Student's "
                   "at 95%, over nodes where there are several and otherwise over jobs; repeats "
                   "within one process never count as independent. Outliers are kept.");
    sentences = say_once(
        sentences, "Each platform is ranked per node, by its fastest setup on the fewest nodes. "
                   "Ratios have Welch's interval, not adjusted for the number of comparisons.");
    return say_once(sentences,
                    "Results from dlbench follow MLPerf's scenarios, but are not MLPerf results.");
}
