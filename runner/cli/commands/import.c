#include "runner/cli/commands.h"

#include "runner/cli/measuring.h"
#include "runner/record/foreign.h"
#include "runner/record/record.h"
#include "spank/util/text.h"

/* A run's two logs may both be named. */
static int drop_twins(struct measurements *records, struct error *error)
{
    json_t *seen = json_object();
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++) {
        struct measurement *record = records->items[i];
        if (json_object_get(seen, record->id)) {
            measurement_destroy(record);
            continue;
        }
        seen = json_with(seen, record->id, json_true());
        records->items[kept++] = record;
    }
    records->count = kept;
    int status = seen ? 0 : fail_memory(error);
    json_decref(seen);
    return status;
}

static int deliver(const struct options *options, struct import_options *import,
                   struct error *error)
{
    struct measurements *records = &import->records;
    struct error cause;
    if (import->skipped && records->count)
        warn_user("left out %zu accuracy, compliance or ranging run%s", import->skipped,
                  plural(import->skipped));
    if (drop_twins(records, error) < 0)
        return -1;
    if (records->count && import_save(records, &cause) < 0)
        warn_user("the records are not in the journal: %s. Set DLBENCH_JOURNAL_DIR", cause.text);
    return measuring_deliver(options, records, error);
}

int command_import(struct options *options, struct operands paths, struct error *error)
{
    struct import_options import = {.workload = options->imported_name,
                                    .platform = options->run.platform,
                                    .tag = options->run.tag};
    size_t failures = 0;
    if (measuring_check_output(options, error) < 0)
        return -1;
    for (size_t i = 0; i < paths.count; i++) {
        if (import_path(paths.words[i], &import, error) == 0)
            continue;
        failures++;
        if (paths.count > 1)
            command_complain(error);
    }
    int status = deliver(options, &import, error);
    measurements_release(&import.records);
    if (status == 0 && failures && paths.count > 1)
        return refuse(error, "%zu of %zu paths were not imported", failures, paths.count);
    return failures ? -1 : status;
}
