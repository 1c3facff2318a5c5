/* Offline: the samples a second when there is always another batch to answer. */
#include "runner/measure/scenarios/closed_loop.h"
#include "runner/measure/scenarios/scenario.h"

const struct scenario scenario_offline = {
    .name = "offline",
    .has_batches = true,
    .measure = closed_loop_measure,
    .repeat_seconds = closed_loop_seconds,
};
