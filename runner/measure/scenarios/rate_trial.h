/* Whether one rate keeps Server's bounds. Queries arrive as a Poisson process whether or not an
 * instance is free, and a query's latency runs from its arrival.
 *
 * The verdict is LoadGen's early-stopping rule: so few are late that, if one in a hundred were,
 * this would happen one time in a hundred at most. That takes 459 queries with none late, 662 with
 * one, and so on. A trial goes on until it has enough, or until it would need more than its limit.
 */
#ifndef DLBENCH_RATE_TRIAL_H
#define DLBENCH_RATE_TRIAL_H

#include "runner/measure/harness.h"

struct trial_plan {
    struct latency_bounds bounds;
    double rate;
    double duration, max_duration; /* seconds at least, and at most */
};

struct trial_result {
    double rate;
    size_t queries, late; /* up to the verdict */
    bool kept;
    bool too_short; /* for the rule, so that `kept` only says that 1% or fewer were late */
};

struct answered_query {
    double latency, first_token; /* seconds from its arrival */
};

/* For one trial after another. */
struct rate_trial *rate_trial_create(struct harness *harness, struct error *error);
void rate_trial_destroy(struct rate_trial *trial);

int rate_trial_run(struct rate_trial *trial, const struct trial_plan *plan,
                   struct trial_result *result, struct error *error);
/* Sets aside the queries of the trial that has just run, in place of any before. */
void rate_trial_keep(struct rate_trial *trial);
/* Those queries, in the order of their arrival. */
const struct answered_query *rate_trial_kept(const struct rate_trial *trial);

#endif
