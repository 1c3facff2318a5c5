/* A run's surroundings: the job, the placement, the journal and the step's other tasks. It takes
 * one subject after another from loading to the job's comment. */
#ifndef DLBENCH_BENCH_H
#define DLBENCH_BENCH_H

#include "runner/measure/trial.h"

#include <limits.h>

struct bench_options {
    struct request request;
    struct trial_options trial;
    const char *tag;
    double patience; /* seconds to wait for the step's other tasks */
};

struct bench {
    struct bench_options options;
    struct job job;
    struct placing *placing;
    struct layout layout;
    char root[PATH_MAX];     /* of the journal */
    struct meeting *meeting; /* NULL for a task on its own */
    bool wrong_outputs;      /* in any measurement so far */
};

/* Close the bench even if this fails. */
int bench_open(struct bench *bench, const struct bench_options *options, struct error *error);
/* `early` when this task will not make all the measurements that the others expect. */
void bench_close(struct bench *bench, bool early);

/* Measures and saves. Gives a new list of the records to show: for task 0 the step's and then the
 * tasks', and for the others none, unless they lost touch with it. */
json_t *bench_measure(struct bench *bench, struct subject *subject, const char *name,
                      struct error *error);

#endif
