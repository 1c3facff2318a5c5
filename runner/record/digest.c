#include "runner/record/digest.h"

#include "runner/record/record.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Where a context's field comes from. A value equal to `usual` is left out. */
struct source {
    const char *key, *path, *usual;
    enum { TEXT, LIST, NUMBER, YES_NO, STAND_IN /* written, but not read back */ } kind;
};

static const struct source sources[] = {
    {"name", "platform.name", NULL, TEXT},
    {"part", "allocation.partition", NULL, TEXT},
    {"nodes", "allocation.nodes", NULL, LIST},
    {"tasks", "allocation.tasks", NULL, NUMBER},

    {"excl", "allocation.exclusive", NULL, YES_NO},
    {"cpu", "platform.cpu_name", NULL, TEXT},
    {"place", "placement.requested.policy", NULL, TEXT},
    {"cpus", "placement.observed.cpus", NULL, LIST},
    {"cpus", "placement.planned.cpus", NULL, LIST},
    {"threads", "placement.planned.threads", NULL, NUMBER},
    {"smt", "placement.requested.smt", NULL, TEXT},
    {"numa", "placement.planned.memory_policy", NULL, TEXT},
    {"mems", "placement.observed.numa_nodes", NULL, LIST},
    {"mems", "placement.planned.numa_nodes", NULL, LIST},
    {"engine", "workload.engine.kernels", NULL, TEXT},
    {"engine", "workload.engine.name", NULL, STAND_IN},
    {"prec", "workload.precision", NULL, TEXT},
    {"run", "measurement.scenario", NULL, TEXT},
    {"size", "workload.size", "full", TEXT},
    {"batch", "workload.batch", "1", NUMBER},
    {"inst", "measurement.instances", "1", NUMBER},
    {"over", "placement.oversubscribed", "no", YES_NO},
    {"plan", "placement.departed_from", NULL, LIST},
    {"near", "placement.requested.near", NULL, TEXT},
    {"unit", "result.unit", UNIT_USUAL, TEXT},
    {"share", "workload.sharing", NULL, TEXT},
    {"nnodes", "allocation.node_count", "1", NUMBER},
    {"how", "placement.how", NULL, TEXT},
    {"tag", "tag", NULL, TEXT},
};

static void put_source(char *fields, const json_t *record, const struct source *source)
{
    const json_t *value = json_at(record, source->path);
    const char *text = json_string_value(value);
    char number[32];
    if (json_is_boolean(value))
        text = json_is_true(value) ? "yes" : "no";
    else if (json_is_integer(value) &&
             text_format(number, sizeof number, "%lld", (long long)json_integer_value(value)))
        text = number;
    if (!text_equal(text, source->usual) && !fields_have(fields, source->key))
        fields_put(fields, source->key, text, source->kind == LIST);
}

static void put_result(char *result, const json_t *record)
{
    double throughput = json_figure_at(record, "result.throughput");
    double variation = json_figure_at(record, "result.cv_percent");
    const char *weights = json_text_at(record, "workload.weights.source");
    if (throughput > 0)
        text_format(result, FIELDS_BYTES, "%.*f/s", text_decimals(throughput), throughput);
    else
        text_format(result, FIELDS_BYTES, "none");
    if (variation >= 0)
        text_append(result, FIELDS_BYTES, ",cv=%.1f", variation);
    text_append(result, FIELDS_BYTES, ",n=%zu",
                json_array_size(json_at(record, "measurement.repeats")));
    if (json_figure_at(record, "measurement.latency_bound_ms") > 0)
        text_append(result, FIELDS_BYTES, ",p99=%.10gms",
                    json_figure_at(record, "measurement.latency_bound_ms"));
    const char *digest = json_text_at(record, "workload.weights.digest");
    if (weights && digest && !text_equal(weights, "seeded"))
        text_append(result, FIELDS_BYTES, ",wt=%.6s", digest);
    if (json_is_false(json_at(record, "valid")))
        text_append(result, FIELDS_BYTES, ",valid=no");
}

static bool is_listed(const struct comment *comment, const struct entry *entry)
{
    for (size_t i = 0; i < comment->count; i++)
        if (entry_equal(&comment->entries[i], entry))
            return true;
    return false;
}

int digest_add(struct comment *comment, const json_t *records, struct error *error)
{
    for (size_t index = 0; index < json_array_size(records); index++) {
        const json_t *record = json_array_get(records, index);
        bool measured = record_has_scope(record, SCOPE_STEP);
        char context[FIELDS_BYTES] = "", name[FIELDS_BYTES] = "", result[FIELDS_BYTES] = "";
        if (!measured && !record_has_scope(record, SCOPE_PLACEMENT))
            continue;
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            put_source(context, record, &sources[i]);
        fields_put(name, "", json_text_at(record, "workload.name"), false);
        struct entry entry = {context, "", result};
        if (measured) {
            entry.workload = *name ? name + strlen("=") : "unnamed";
            put_result(result, record);
        }
        if ((measured || !is_listed(comment, &entry)) &&
            comment_add(comment, entry.context, entry.workload, entry.result, error) < 0)
            return -1;
    }
    return 0;
}

/* Adds the comment's entries that the journal does not have; equal ones are paired off. */
static int add_foreign(struct comment *merged, const struct comment *comment,
                       const struct comment *journal, struct error *error)
{
    bool *paired = calloc(journal->count + 1, sizeof *paired);
    int status = paired ? 0 : fail_memory(error);
    for (size_t i = 0; status == 0 && i < comment->count && !comment->cut_off; i++) {
        const struct entry *entry = &comment->entries[i];
        size_t match = 0;
        while (match < journal->count &&
               (paired[match] || !entry_equal(&journal->entries[match], entry)))
            match++;
        paired[match] = true;
        if (match == journal->count)
            status = comment_add(merged, entry->context, entry->workload, entry->result, error);
    }
    free(paired);
    return status;
}

int digest_merge(struct comment *comment, const struct comment *journal, size_t published,
                 struct error *error)
{
    struct comment merged = {.present = comment->present, .cut_off = comment->cut_off};
    size_t counted = comment->cut_off ? 0 : comment_measurements(comment);
    size_t own = comment_measurements(journal);
    int status = add_foreign(&merged, comment, journal, error);
    size_t foreign = comment_measurements(&merged);
    if (foreign > 0 || counted > own)
        merged.more =
            larger(counted + own - smaller(published, own), own + foreign) - own - foreign;
    for (size_t i = 0; status == 0 && i < journal->count; i++) {
        const struct entry *entry = &journal->entries[i];
        status = comment_add(&merged, entry->context, entry->workload, entry->result, error);
    }
    merged.before = comment->before;
    merged.after = comment->after;
    comment->before = comment->after = NULL;
    comment_release(comment);
    *comment = merged;
    return status;
}

double digest_throughput(const struct entry *entry)
{
    double throughput = isdigit((unsigned char)*entry->result) ? strtod(entry->result, NULL) : NAN;
    return throughput > 0 && isfinite(throughput) ? throughput : NAN;
}

static json_t *expand_value(const struct source *source, const char *context)
{
    struct field_text value = fields_get(context, source->key);
    const char *text = *value.text ? value.text : source->usual;
    if (text && source->kind == NUMBER)
        return json_count(strtoll(text, NULL, 10));
    return text && source->kind == YES_NO ? json_boolean(text_equal(text, "yes")) : json_text(text);
}

/* What a report needs to tell which results are alike. */
static int expand_terms(json_t *record, const struct entry *entry, struct error *error)
{
    static const char *const engines[] = {"onnxruntime", "wrap", "probe"};
    struct field_text digest = fields_get(entry->result, "wt"),
                      bound = fields_get(entry->result, "p99");
    int other = text_to_choice(fields_get(entry->context, "engine").text, engines,
                               COUNT_OF(engines), error);
    bool seeded = other < 0 && !*digest.text;
    return json_put(record, "workload.engine.name",
                    json_text(other < 0 ? "native" : engines[other]), error) |
           json_put(record, "workload.weights",
                    json_pack("{so so}", "source", json_text(seeded ? "seeded" : NULL), "digest",
                              json_known(digest.text)),
                    error) |
           json_put(record, "measurement.latency_bound_ms",
                    json_figure(*bound.text ? strtod(bound.text, NULL) : NAN), error);
}

json_t *digest_expand(const struct entry *entry)
{
    struct error ignored;
    struct field_text variation = fields_get(entry->result, "cv");
    bool measured = *entry->workload;
    json_t *record = json_pack(
        "{si sn ss ss s{so sn s{}} s{so ss so} s{} s{s{} s{} s{}} s{} s{} sb s[]}", "schema",
        RECORD_SCHEMA, "id", "scope", measured ? SCOPE_STEP : SCOPE_PLACEMENT, "source", "comment",
        "workload", "name", json_text(measured ? entry->workload : NULL), "suite", "engine",
        "result", "throughput", json_figure(digest_throughput(entry)), "unit", UNIT_USUAL,
        "cv_percent", json_figure(*variation.text ? strtod(variation.text, NULL) : NAN),
        "allocation", "placement", "requested", "planned", "observed", "platform", "measurement",
        "valid", !fields_have(entry->result, "valid"), "warnings");
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        bool unobserved = !measured && strstr(sources[i].path, ".observed.");
        if (!unobserved && sources[i].kind != STAND_IN &&
            json_put(record, sources[i].path, expand_value(&sources[i], entry->context), &ignored) <
                0) {
            json_decref(record);
            return NULL;
        }
    }
    if (!measured || expand_terms(record, entry, &ignored) == 0)
        return record;
    json_decref(record);
    return NULL;
}
