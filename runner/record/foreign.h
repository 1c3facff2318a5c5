/* Records of what other programs measured. */
#ifndef DLBENCH_FOREIGN_H
#define DLBENCH_FOREIGN_H

#include "runner/formats/logs/finding.h"
#include "runner/record/measurement.h"

/* Sets what a finding tells: the suite, the scenario, the engine's version and the result. */
void foreign_describe(struct measurement *measurement, const struct finding *finding);

struct import_options {
    const char *workload, *platform, *tag; /* or NULL */
    struct measurements records;           /* gets one for each result */
    size_t skipped;                        /* accuracy, compliance and ranging runs */
};

/* Imports a log, or all the logs in and below a folder. A record's id comes from its contents, so
 * importing twice counts once. */
int import_path(const char *path, struct import_options *options, struct error *error);
/* Saves each record in a journal file named after its id. */
int import_save(const struct measurements *records, struct error *error);

#endif
