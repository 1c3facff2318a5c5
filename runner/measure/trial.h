/* One task's measurement of one subject: load, verify, warm up, time, and record. */
#ifndef DLBENCH_TRIAL_H
#define DLBENCH_TRIAL_H

#include "runner/engines/engine.h"
#include "runner/measure/placing.h"

enum scenario { SCENARIO_OFFLINE, SCENARIO_SINGLE_STREAM, SCENARIO_SERVER };

struct trial_options {
    enum scenario scenario;
    double duration; /* seconds for each repeat */
    size_t repeats, instances;
    double bound_ms; /* Server's, or 0 for the subject's own */
};

int scenario_parse(const char *text, enum scenario *scenario, struct error *error);

/* Returns warmed up. Borrows all that it is given. */
struct trial *trial_create(struct subject *subject, const struct placing *placing,
                           const struct trial_options *options, struct error *error);
void trial_destroy(struct trial *trial);

/* Times the repeats and fills in the record. `on_schedule` ends each repeat by the clock rather
 * than by its own length, so that tasks which started together also end together. */
int trial_run(struct trial *trial, bool on_schedule, json_t *record, struct error *error);
/* Whether every check of the outputs passed. */
bool trial_outputs_right(const struct trial *trial);

#endif
