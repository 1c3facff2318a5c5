#include "runner/cli/commands.h"

#include "runner/cli/measuring.h"
#include "runner/cli/print.h"
#include "runner/record/foreign.h"
#include "runner/record/record.h"
#include "spank/util/text.h"

/* A run's two logs may both be named. */
static json_t *without_twins(const json_t *records)
{
    json_t *seen = json_object(), *kept = json_array(), *record;
    size_t index;
    json_array_foreach (records, index, record)
        if (!json_object_get(seen, json_text_at(record, "id")))
            kept = json_grow(kept, json_object_set(seen, json_text_at(record, "id"), record) < 0
                                       ? NULL
                                       : json_incref(record));
    json_decref(seen);
    return kept;
}

int command_import(int count, char **words, struct error *error)
{
    struct measuring measuring;
    struct import_options options = {0};
    const struct choice choices[] = {
        CHOICE("workload", "NAME", "What the logs measured (from their path)", take_label,
               &options.workload),
        RECORD_CHOICES(&measuring),
        {0},
    };
    const struct usage usage = {
        "Turn MLPerf LoadGen's logs, whole results trees and Detectron2's logs into records in the "
        "journal.",
        "dlbench import inference_results_v4.1/closed --output mlperf.jsonl",
        choices,
        "PATH...",
        1,
        SIZE_MAX};
    int first = measuring_parse(&measuring, NULL, &usage, count, words, error);
    if (first < 0)
        return -1;
    options.platform = measuring.bench.platform;
    options.tag = measuring.bench.tag;
    options.records = json_array();
    int failures = 0;
    for (int i = first; i < count; i++) {
        if (import_path(words[i], &options, error) == 0)
            continue;
        failures++;
        if (count - first > 1)
            command_complain(error);
    }
    if (options.skipped && json_array_size(options.records))
        warn_user("left out %zu accuracy, compliance or ranging run%s", options.skipped,
                  plural(options.skipped));
    struct error cause, first_error = *error;
    json_t *records = without_twins(options.records);
    json_decref(options.records);
    if (json_array_size(records) && import_save(records, &cause) < 0)
        warn_user("the records are not in the journal: %s. Set DLBENCH_JOURNAL_DIR", cause.text);
    fail_memory(error);
    if (measuring_deliver(&measuring, records, print_records, error) < 0)
        return -1;
    *error = first_error;
    return !failures ? 0
           : count - first > 1
               ? refuse(error, "%d of %d paths were not imported", failures, count - first)
               : -1;
}
