/* The checks behind `dlbench doctor`. */
#ifndef DLBENCH_CHECKUP_H
#define DLBENCH_CHECKUP_H

#include "runner/formats/json.h"

struct checkup_options {
    bool submit;
    const char *partition, *account; /* for that job; or NULL */
};

/* A new list of findings: "check", "status" (ok, warn or fail), "detail" and "mend". */
json_t *checkup_run(const struct checkup_options *options, struct error *error);

enum verdict { VERDICT_OK, VERDICT_WARN, VERDICT_FAIL };

/* For the checks. The list becomes NULL without memory; `mend` is dropped from a good finding. */
void checkup_report(json_t **findings, const char *check, enum verdict verdict, const char *mend,
                    const char *format, ...) __attribute__((format(printf, 5, 6)));
void checkup_submit(json_t **findings, const struct checkup_options *options);

#endif
