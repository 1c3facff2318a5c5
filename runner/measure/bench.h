/* A run's surroundings: the job, the placement, the journal and the step's other tasks. It takes
 * one subject after another from loading to the job's comment. */
#ifndef DLBENCH_BENCH_H
#define DLBENCH_BENCH_H

#include "runner/measure/trial.h"

#include <limits.h>

struct bench_options {
    struct request request;
    struct trial_options trial;
    const char *tag, *platform; /* the user's labels, or NULL */
    double patience;            /* seconds to wait for the step's other tasks */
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
json_t *bench_measure(struct bench *bench, struct subject *subject, struct error *error);

/* The same in steps, for what is not a subject: a new record; its placement and the common start,
 * for a task that `began` to prepare at that steady time; and saving it once it has its result. */
json_t *bench_record(const struct bench *bench, struct error *error);
int bench_start(struct bench *bench, double began, json_t *record, struct error *error);
json_t *bench_finish(struct bench *bench, json_t *record, struct error *error);

#endif
