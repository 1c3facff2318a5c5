/* Throughput and its uncertainty, from repeats within jobs within nodes. The arithmetic is on the
 * time per sample. NAN stands for what the data cannot tell. See man/dlbench-statistics.7.md. */
#ifndef DLBENCH_ESTIMATE_H
#define DLBENCH_ESTIMATE_H

#include "spank/util/error.h"

#include <stddef.h>

enum stratum { STRATUM_PROCESS, STRATUM_JOB, STRATUM_NODE, STRATUM_COUNT };

/* One repeat. Those of a job, and the jobs of a node, are listed together. */
struct reading {
    double rate;
    size_t node, job;
};

struct estimate {
    size_t counts[STRATUM_COUNT]; /* of repeats, jobs and nodes */
    double throughput, median;
    double cv_percent, job_cv_percent;
    enum stratum top; /* whose members count as independent; a process's repeats never do */
    double relative_error, freedom; /* the mean time's standard error, and its degrees of freedom */
    double low, high;               /* of the 95% interval */
    double variance[STRATUM_COUNT]; /* that each level adds, relative to the mean time squared */
    double lowest_usual, highest_usual; /* a job outside these rates is an outlier */
};

/* There must be a reading. `job_rates` gets each job's throughput. */
int estimate_make(const struct reading *readings, size_t count, struct estimate *estimate,
                  double *job_rates, struct error *error);
/* How many more members of the top level bring the interval's half-width down to that share. */
double estimate_more_needed(const struct estimate *estimate, double precision);

struct comparison {
    double ratio, low, high;
    double p_slower; /* one-sided, of a true ratio of 1 */
};

/* `a` over `b`, by Welch's method on the logarithm. */
struct comparison estimate_compare(const struct estimate *a, const struct estimate *b);

/* Sorts the values. */
double median_of(double *values, size_t count);
double cv_percent_of(const double *values, size_t count);

#endif
