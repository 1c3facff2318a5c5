/* Records of what other programs measured. */
#ifndef DLBENCH_FOREIGN_H
#define DLBENCH_FOREIGN_H

#include "runner/formats/json.h"
#include "runner/formats/logs/finding.h"

/* Sets a record's workload, result and measurement; what the finding does not tell is null. */
int foreign_describe(json_t *record, const struct finding *finding, const char *name,
                     const char *engine, const char *unit, struct error *error);

struct import_options {
    const char *workload, *platform, *tag; /* or NULL */
    json_t *records;                       /* gets one for each result */
    size_t skipped;                        /* accuracy, compliance and ranging runs */
};

/* Imports a log, or all the logs in and below a folder. A record's id comes from its contents, so
 * importing twice counts once. */
int import_path(const char *path, struct import_options *options, struct error *error);
/* Saves each record in a journal file named after its id. */
int import_save(const json_t *records, struct error *error);

#endif
