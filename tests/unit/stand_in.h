/* An engine that computes nothing and takes a known time, to give the harness known answers. */
#ifndef DLBENCH_STAND_IN_H
#define DLBENCH_STAND_IN_H

#include "runner/engines/engine.h"

enum { STAND_IN_INSTANCES = 16, STAND_IN_SAMPLES = 8 };

struct stand_in {
    /* How it behaves. `query` counts an instance's queries from 0. */
    double seconds; /* for each query, unless there is a function for it */
    double (*seconds_for)(size_t instance, size_t query);
    size_t tokens;
    double first_token_share; /* of a query's time */
    struct latency_bounds bounds;
    size_t odd_from; /* unless 0, the query from which the output is `odd_value` */
    float odd_value;
    size_t fails_at; /* unless 0, the query that fails */

    /* What it saw. */
    struct stand_in_instance {
        size_t queries, verified;
        size_t samples_out_of_turn; /* whose id did not follow the one before */
        size_t next_id;
        double busy_seconds, last_end;
        pid_t thread;
        float value;
        struct response_output output;
    } instances[STAND_IN_INSTANCES];
};

extern struct stand_in stand_in;
extern const struct engine engine_stand_in;

#endif
