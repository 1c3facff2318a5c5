#include "runner/cli/print.h"

#include "runner/record/record.h"
#include "runner/study/layout/formats.h"
#include "spank/util/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROW "%-17s %20s %19s %6s %9s %9s %9s\n"

struct cell {
    char text[64];
};

int print_json(const json_t *value, struct error *error)
{
    char *line = value ? json_line(value) : NULL;
    if (!line)
        return fail_memory(error);
    puts(line);
    free(line);
    return 0;
}

int print_json_lines(const json_t *list, struct error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (print_json(json_array_get(list, i), error) < 0)
            return -1;
    return 0;
}

static struct cell figure(const json_t *record, const char *path)
{
    struct cell cell = {"-"};
    double value = json_figure_at(record, path);
    if (value > 0)
        text_format(cell.text, sizeof cell.text, "%.*f", text_decimals(value), value);
    return cell;
}

static const char *text(const json_t *record, const char *path)
{
    return json_text_at(record, path) ? json_text_at(record, path) : "?";
}

static void print_count(const json_t *record, const char *path, const char *before,
                        const char *noun, const char *after)
{
    double count = json_figure_at(record, path);
    if (count >= 0)
        printf("%s%.0f %s%s%s", before, count, noun, plural((size_t)count), after);
}

static void print_placement(const json_t *record)
{
    bool observed = json_text_at(record, "placement.observed.cpus");
    const char *nodes = json_text_at(record, "placement.observed.numa_nodes");
    printf("  placement %s:", text(record, "placement.requested.policy"));
    if (json_figure_at(record, "allocation.tasks") > 1)
        print_count(record, "allocation.tasks", " ", "task", ",");
    print_count(record, "placement.planned.threads", " ", "thread",
                json_figure_at(record, "allocation.tasks") > 1 ? " each" : "");
    printf(" on CPUs %s",
           text(record, observed ? "placement.observed.cpus" : "placement.planned.cpus"));
    print_count(record, "placement.observed.cores", " (", "core", ", ");
    print_count(record, "placement.observed.hardware_threads", "", "hardware thread", ")");
    if (json_text_at(record, "placement.planned.memory_policy"))
        printf(", numa %s", text(record, "placement.planned.memory_policy"));
    if (nodes)
        printf(", pages on node%s %s", strpbrk(nodes, ",-") ? "s" : "", nodes);
    printf("\n");
}

static void print_context(const json_t *record)
{
    const char *kernels = json_text_at(record, "workload.engine.kernels");
    bool built_in =
        kernels && json_text_at(record, "workload.size") && !text_equal(kernels, "onnxruntime");
    printf("  %s", json_text_at(record, "measurement.scenario")
                       ? text(record, "measurement.scenario")
                       : "its own scenario");
    if (built_in)
        printf(", %s size", text(record, "workload.size"));
    if (json_figure_at(record, "workload.batch") > 0)
        printf(", batch %.0f", json_figure_at(record, "workload.batch"));
    if (json_figure_at(record, "measurement.latency_bound_ms") > 0)
        printf(", p99 under %g ms", json_figure_at(record, "measurement.latency_bound_ms"));
    if (json_figure_at(record, "measurement.instances") > 1)
        print_count(record, "measurement.instances", ", ", "instance", "");
    if (built_in)
        printf(", %s on %s kernels", text(record, "workload.precision"), kernels);
    else if (json_text_at(record, "workload.precision"))
        printf(", %s on %s %s", text(record, "workload.precision"),
               text(record, "workload.engine.name"),
               json_words_at(record, "workload.engine.version"));
    if (json_text_at(record, "result.source"))
        printf(", from %s", text(record, "result.source"));
    if (json_text_at(record, "platform.name"))
        printf(", platform %s", text(record, "platform.name"));
    if (json_figure_at(record, "allocation.job_id") >= 0)
        printf(", job %.0f on %s", json_figure_at(record, "allocation.job_id"),
               text(record, "allocation.nodes"));
    if (json_text_at(record, "tag"))
        printf(", tag %s", text(record, "tag"));
    printf("\n");
}

static void print_figures(const json_t *record)
{
    static bool headed;
    char throughput[128], interval[160] = "-", variation[32] = "-";
    if (!headed)
        printf(ROW, "workload", "throughput", "95% interval", "CV", "p50 ms", "p90 ms", "p99 ms");
    headed = true;
    text_format(throughput, sizeof throughput, "%s %s", figure(record, "result.throughput").text,
                text(record, "result.unit"));
    if (json_figure_at(record, "result.interval95.low") > 0)
        text_format(interval, sizeof interval, "%s to %s",
                    figure(record, "result.interval95.low").text,
                    json_figure_at(record, "result.interval95.high") > 0
                        ? figure(record, "result.interval95.high").text
                        : "any");
    if (json_figure_at(record, "result.cv_percent") >= 0)
        text_format(variation, sizeof variation, "%.1f%%",
                    json_figure_at(record, "result.cv_percent"));
    printf(ROW, text(record, "workload.name"), throughput, interval, variation,
           figure(record, "result.latency_ms.p50").text,
           figure(record, "result.latency_ms.p90").text,
           figure(record, "result.latency_ms.p99").text);
}

static void print_profile(const json_t *rows, const char *title)
{
    size_t index;
    json_t *row;
    if (rows)
        printf("  %-50s %10s %6s %10s %10s\n", title, "ms", "share", "GFLOP/s", "nominal");
    json_array_foreach (rows, index, row)
        printf("  %-50s %10.3f %5.1f%% %10s %10s\n", text(row, "name"), json_figure_at(row, "ms"),
               json_figure_at(row, "percent"), figure(row, "executed_gflops").text,
               figure(row, "nominal_gflops").text);
}

static void print_validity(const json_t *record)
{
    const char *reason = json_string_value(json_array_get(json_at(record, "invalid_reasons"), 0));
    if (json_is_false(json_at(record, "valid")))
        printf("  INVALID%s%s\n", reason ? ": " : "", reason ? reason : "");
}

static void print_measurement(const json_t *record)
{
    size_t index;
    json_t *item;
    print_figures(record);
    if (json_is_object(json_at(record, "result.tokens")))
        printf("  %s tokens/s, the first after %s ms and then one every %s ms\n",
               figure(record, "result.tokens.per_second").text,
               figure(record, "result.tokens.first_ms").text,
               figure(record, "result.tokens.each_ms").text);
    print_context(record);
    if (json_text_at(record, "workload.scaled"))
        printf("  %s\n", text(record, "workload.scaled"));
    if (json_text_at(record, "imported.path"))
        printf("  %s\n", text(record, "imported.path"));
    else
        print_placement(record);
    json_array_foreach (json_at(record, "tasks"), index, item)
        printf("  task %zu on %s, CPUs %s: %s %s\n", index, text(item, "node"), text(item, "cpus"),
               figure(item, "throughput").text, text(record, "result.unit"));
    print_profile(json_at(record, "measurement.profile.operators"), "operator");
    print_profile(json_at(record, "measurement.profile.layers"), "slowest layers");
    print_validity(record);
}

/* Takes over the report. */
static void print_tables(const struct section *outline, json_t *report)
{
    struct error error;
    if (report ? write_text(stdout, outline, report, &error) < 0 : fail_memory(&error) < 0)
        warn_user("%s", error.text);
    json_decref(report);
}

void print_probe(const json_t *record)
{
    print_tables(probe_outline,
                 json_pack("{s[{sO}]}", "limits", "probe", json_at(record, "probe")));
}

static void print_coruns(const json_t *records)
{
    json_t *coruns = json_array(), *record;
    size_t index;
    json_array_foreach (records, index, record)
        if (json_at(record, "corun"))
            coruns = json_grow(coruns, json_incref(json_at(record, "corun")));
    print_tables(corun_outline, json_pack("{so}", "interference", coruns));
}

static bool has_step_record(const json_t *records, const json_t *task)
{
    for (size_t i = 0; i < json_array_size(records); i++)
        if (json_equal(json_at(json_array_get(records, i), "id"), json_at(task, "step_record")))
            return true;
    return false;
}

void print_records(const json_t *records)
{
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record) {
        if (record_has_scope(record, SCOPE_PLACEMENT)) {
            printf("%s on %s, not measured\n", text(record, "placement.how"),
                   text(record, "allocation.nodes"));
            print_placement(record);
        } else if (json_at(record, "probe") || json_at(record, "corun")) {
            if (json_at(record, "probe"))
                print_probe(record);
            print_validity(record);
        } else if (record_has_scope(record, SCOPE_STEP)) {
            print_measurement(record);
        } else if (!has_step_record(records, record)) {
            print_measurement(record);
            printf("  task %.0f alone; its step has no total\n",
                   json_figure_at(record, "allocation.task"));
        }
    }
    print_coruns(records);
}

void print_warnings(const json_t *records)
{
    /* A run's later measurements repeat much of what its first one says. */
    static char said[1 << 15];
    size_t index, inner;
    json_t *record, *warning;
    json_array_foreach (records, index, record) {
        json_array_foreach (json_at(record, "warnings"), inner, warning) {
            const char *message = json_string_value(warning);
            if (message && !strstr(said, message)) {
                text_append(said, sizeof said, "%s\n", message);
                warn_user("%s", message);
            }
        }
    }
}
