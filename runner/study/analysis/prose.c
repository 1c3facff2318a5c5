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

static json_t *tell_lead(const json_t *leader, size_t contested)
{
    char names[SENTENCE_BYTES] = "";
    list_names(names, json_at(leader, "workloads"));
    return json_format("%s leads %.0f of %zu workload%s, %.0f of them clearly: %s.",
                       json_words_at(leader, "platform"), json_figure_at(leader, "leads"),
                       contested, plural(contested), json_figure_at(leader, "clearly"), names);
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

json_t *report_answer(const json_t *report)
{
    json_t *answer = json_array(), *item;
    size_t index, contested = 0, left_out = json_array_size(json_at(report, "left_out"));
    json_array_foreach (json_at(report, "workloads"), index, item)
        contested +=
            json_is_true(json_at(item, "counted")) && json_array_size(json_at(item, "ranking")) > 1;
    json_array_foreach (json_at(report, "leaders"), index, item)
        if (json_figure_at(item, "leads") > 0)
            answer = json_grow(answer, tell_lead(item, contested));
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
    return answer;
}

/* Appends a fact that the record has, between two texts. */
static void state(char *text, const json_t *record, const char *before, const char *path,
                  const char *after)
{
    if (json_text_at(record, path))
        text_append(text, SENTENCE_BYTES, "%s%s%s", before, json_text_at(record, path), after);
    else if (json_figure_at(record, path) > 0)
        text_append(text, SENTENCE_BYTES, "%s%g%s", before, json_figure_at(record, path), after);
}

static void describe_platform(char *text, const json_t *specimen)
{
    const json_t *record = json_at(specimen, "record");
    size_t nodes = json_array_size(json_at(record, "platform.numa_nodes"));
    text_format(text, SENTENCE_BYTES, "Platform %s", json_words_at(specimen, "platform"));
    state(text, record, " is ",
          json_text_at(record, "platform.cpu_model") ? "platform.cpu_model" : "platform.cpu_name",
          "");
    state(text, record, "; sockets ", "platform.sockets", "");
    state(text, record, ", cores ", "platform.cores", "");
    state(text, record, ", threads a core ", "platform.threads_per_core", "");
    if (nodes)
        text_append(text, SENTENCE_BYTES, ", NUMA nodes %zu", nodes);
    state(text, record, "; Linux ", "platform.kernel", "");
    state(text, record, ", governor ", "platform.governor", "");
    state(text, record, ", huge pages ", "platform.huge_pages", "");
    state(text, record, "; partition ", "allocation.partition", "");
    if (json_is_boolean(json_at(record, "allocation.exclusive")))
        text_append(text, SENTENCE_BYTES, ", %s nodes",
                    json_is_true(json_at(record, "allocation.exclusive")) ? "exclusive" : "shared");
    state(text, record, "; repeats of ", "measurement.duration", " s");
    state(text, record, "; dlbench ", "version", "");
    text_append(text, SENTENCE_BYTES, ".");
}

static void describe_terms(char *text, const struct observation *seen)
{
    text_format(text, SENTENCE_BYTES, "Measured with");
    for (size_t term = 0; term < TERM_UNIT; term++)
        if (term == TERM_PRECISION || (*seen->terms[term] && term != TERM_WEIGHTS) ||
            text_equal(seen->terms[term], "seeded"))
            text_append(text, SENTENCE_BYTES, " %s %s,", term_names[term],
                        *seen->terms[term] ? seen->terms[term] : "unstated");
    if (*seen->manners[MANNER_KERNELS])
        text_append(text, SENTENCE_BYTES, " kernels %s,", seen->manners[MANNER_KERNELS]);
    text[strlen(text) - 1] = '.';
}

static json_t *say_once(json_t *sentences, const char *text)
{
    for (size_t i = 0; i < json_array_size(sentences); i++)
        if (text_equal(json_string_value(json_array_get(sentences, i)), text))
            return sentences;
    return json_grow(sentences, json_text(text));
}

json_t *report_methods(const struct tally *tally)
{
    const struct evidence *evidence = tally->evidence;
    char text[SENTENCE_BYTES];
    const char *key;
    json_t *sentences = json_pack(
               "[o]", json_format("The data are %zu repeats from %zu runs, in %zu cells.",
                                  evidence->rate_count, evidence->count, tally->cell_count)),
           *item;
    json_object_foreach (evidence->specimens, key, item) {
        describe_platform(text, item);
        sentences = json_is_object(item) ? say_once(sentences, text) : sentences;
    }
    for (size_t i = 0; i < tally->cell_count && json_array_size(sentences) < MOST_SENTENCES; i++) {
        describe_terms(text, tally->cells[i].first);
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
