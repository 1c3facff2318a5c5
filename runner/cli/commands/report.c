#include "runner/cli/commands.h"

#include "runner/formats/output.h"
#include "runner/record/journal.h"
#include "runner/study/analysis/report.h"
#include "runner/study/layout/formats.h"
#include "spank/util/draft.h"
#include "spank/util/file.h"
#include "spank/util/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV, FORMAT_MARKDOWN, FORMAT_HTML, FORMAT_UNSET };

static const char *const format_names[FORMAT_UNSET] = {"text", "json", "csv", "markdown", "html"};

struct question {
    struct evidence reading; /* only how to read it */
    double precision_percent, tolerance_percent;
    json_t *mix;
    const char *baseline, *output;
    enum format format;
};

static int write_json(FILE *stream, const struct section *outline, const json_t *report,
                      struct error *error)
{
    char *line = json_line(report);
    (void)outline;
    if (!line)
        return fail_memory(error);
    fprintf(stream, "%s\n", line);
    free(line);
    return 0;
}

/* From --format's value, or from the name of a switch. */
static int take_format(const struct choice *choice, const char *value, struct error *error)
{
    int index = text_equal(value, "md") ? FORMAT_MARKDOWN
                                        : text_to_choice(value ? value : choice->name, format_names,
                                                         FORMAT_UNSET, error);
    *(enum format *)choice->target = (enum format)index;
    return index < 0 ? -1 : 0;
}

static int take_naming(const struct choice *choice, const char *value, struct error *error)
{
    static const char *const names[NAMING_COUNT] = {"partition", "cpu", "node", "tag"};
    int index = text_to_choice(value, names, NAMING_COUNT, error);
    *(enum naming *)choice->target = (enum naming)index;
    return index < 0 ? -1 : 0;
}

static int take_ignored(const struct choice *choice, const char *value, struct error *error)
{
    char copy[256], *rest = copy;
    text_format(copy, sizeof copy, "%s", value);
    while (rest) {
        const char *name = text_trim(strsep(&rest, ","));
        int term = text_equal(name, "all") ? TERM_UNIT
                                           : text_to_choice(name, term_names, TERM_UNIT, error);
        if (term < 0) {
            error_append(error, ", all");
            return -1;
        }
        *(unsigned *)choice->target |= term == TERM_UNIT ? (1U << term) - 1 : 1U << term;
    }
    return 0;
}

static int take_mix(const struct choice *choice, const char *value, struct error *error)
{
    json_t **mix = choice->target;
    char copy[4096], *rest = copy;
    if (!text_format(copy, sizeof copy, "%s", value))
        return refuse(error, "the list is too long; give --mix several times");
    while (rest) {
        char *name = strsep(&rest, ","), *equals = strrchr(name, '=');
        double weight;
        if (!equals)
            return refuse(error, "'%.64s' is not like resnet50=3,bert=1", name);
        *equals = '\0';
        if (text_to_real(equals + 1, 1e-9, 1e12, &weight, error) < 0)
            return -1;
        if (json_object_set_new_nocheck(*mix ? *mix : (*mix = json_object()), text_trim(name),
                                        json_real(weight)) < 0)
            return fail_memory(error);
    }
    return 0;
}

static enum format format_for(const struct question *question)
{
    static const char *const endings[FORMAT_UNSET] = {".txt", ".json", ".csv", ".md", ".html"};
    for (enum format format = 0;
         question->format == FORMAT_UNSET && question->output && format < FORMAT_UNSET; format++)
        if (text_ends_with(question->output, endings[format]))
            return format;
    return question->format == FORMAT_UNSET ? FORMAT_TEXT : question->format;
}

static int deliver(const struct question *question, const json_t *report, struct error *error)
{
    static report_writer *const writers[FORMAT_UNSET] = {write_text, write_json, write_csv,
                                                         write_markdown, write_html};
    report_writer *write_report = writers[format_for(question)];
    const struct section *outline = question->baseline ? baseline_outline : report_outline;
    struct draft draft;
    if (!question->output)
        return write_report(stdout, outline, report, error);
    char *text = draft_close(&draft, draft_open(&draft) &&
                                         write_report(draft.stream, outline, report, error) == 0);
    int status = text ? output_text(question->output, text, error) : fail_memory(error);
    free(text);
    return status;
}

static int gather(struct evidence *evidence, const char *const *sources, size_t count,
                  struct tally *tally, struct error *error)
{
    if (evidence_open(evidence, error) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (evidence_add_source(evidence, sources[i], error) < 0)
            return -1;
    if (evidence_settle(evidence, error) < 0)
        return -1;
    if (!evidence->count && !json_array_size(evidence->left_out) &&
        !json_array_size(evidence->machines))
        return refuse(error, "%s%s holds no measurements: " NOT_ENOUGH_DATA, sources[0],
                      count > 1 ? ", like the rest," : "");
    return tally_make(tally, evidence, error);
}

static int judge(const json_t *report, struct error *error)
{
    if (json_figure_at(report, "slower") > 0)
        return fail(error, "significantly slower than the baseline in %.0f of %.0f cells",
                    json_figure_at(report, "slower"), json_figure_at(report, "tested"));
    if (json_figure_at(report, "tested") == 0)
        return refuse(
            error, NOT_ENOUGH_DATA
            ": no cell has two jobs on each side; run the same study again, or see --ignore");
    return 0;
}

static int answer(const struct question *question, const char *const *sources, size_t count,
                  struct error *error)
{
    struct evidence now = question->reading, then = question->reading;
    struct tally after = {0}, before = {0};
    json_t *report = NULL;
    int status = gather(&now, sources, count, &after, error);
    if (status == 0 && !question->baseline)
        report = report_create(
            &after, &(struct report_options){question->precision_percent, question->mix}, error);
    else if (status == 0 && gather(&then, &question->baseline, 1, &before, error) == 0 &&
             !(report = report_against(&before, &after, question->tolerance_percent)))
        fail_memory(error);
    status = !report || deliver(question, report, error) < 0 ? -1 : judge(report, error);
    json_decref(report);
    tally_release(&before);
    tally_release(&after);
    evidence_release(&then);
    evidence_release(&now);
    return status;
}

static int ask(const struct question *question, const char *const *sources, size_t count,
               struct error *error)
{
    char root[PATH_MAX];
    for (size_t i = 0; question->output && i <= count; i++) {
        const char *source = i < count ? sources[i] : question->baseline;
        if (source && file_is_same(question->output, source))
            return refuse(error, "--output would overwrite the input %s; choose another name",
                          source);
    }
    if (count)
        return answer(question, sources, count, error);
    if (question->baseline)
        return refuse(error, "name the new results too, as in: dlbench report --baseline OLD NEW");
    if (journal_root(root, error) < 0)
        return -1;
    if (!file_is_folder(root))
        return refuse(error, "there is no journal in %s yet; measure something, or name a source",
                      root);
    return answer(question, (const char *const[]){root}, 1, error);
}

int command_report(int count, char **words, struct error *error)
{
    struct question question = {.precision_percent = 2, .format = FORMAT_UNSET};
    const struct choice choices[] = {
        CHOICE("format", "NAME", "text, json, csv, markdown or html (by --output's ending)",
               take_format, &question.format),
        CHOICE("json", NULL, "The same as --format json", take_format, &question.format),
        CHOICE("csv", NULL, "The same as --format csv", take_format, &question.format),
        CHOICE("markdown", NULL, "The same as --format markdown", take_format, &question.format),
        CHOICE("html", NULL, "The same as --format html", take_format, &question.format),
        CHOICE("output", "FILE", "Write the report there", take_text, &question.output),
        CHOICE("by", "WHAT", "What a platform is: partition, cpu, node or tag (partition)",
               take_naming, &question.reading.naming),
        CHOICE("ignore", "TERMS",
               "Rank together whatever the size, weights, precision, scenario, engine, version, or "
               "all",
               take_ignored, &question.reading.ignored),
        CHOICE("mix", "NAME=WEIGHT,...", "Also score the platforms for this mix of workloads",
               take_mix, &question.mix),
        {"precision", "PERCENT", "The wanted half-width of an interval (2)", take_number,
         &question.precision_percent, 0.01, 50},
        CHOICE("baseline", "OLD",
               "Compare with this source, and exit with 1 on a significant slowdown", take_text,
               &question.baseline),
        {"tolerance", "PERCENT", "A slowdown that --baseline accepts (0)", take_number,
         &question.tolerance_percent, 0, 99},
        {0},
    };
    const struct usage usage = {"Rank platforms from journals, job ids, studies, saved sacct "
                                "output and CSV tables; by default, from your whole journal.",
                                "dlbench report placements.ini 4711 old.csv --output report.html",
                                choices,
                                "[SOURCE...]",
                                0,
                                SIZE_MAX};
    int first = options_parse(&usage, count, words, error);
    int status = first < 0 ? -1
                           : ask(&question, (const char *const *)words + first,
                                 (size_t)(count - first), error);
    json_decref(question.mix);
    return status;
}
