/* The statistics of one measurement. NAN stands for what too few values cannot tell. */
#ifndef DLBENCH_SUMMARY_H
#define DLBENCH_SUMMARY_H

#include "runner/record/measurement.h"

struct summary {
    double throughput; /* the harmonic mean of the rates */
    double low, high;  /* Student's 95% interval for the time per sample, inverted */
    double cv_percent; /* of the rates */
};

struct summary summary_of_rates(const double *rates, size_t count);
/* Sets a measurement's throughput, interval and CV from its repeats. */
void summary_describe_repeats(struct measurement *measurement);

/* The nearest-rank percentile of sorted values. */
double summary_percentile(const double *sorted, size_t count, double percent);
/* LoadGen's early-stopping estimate: a value that the true percentile is under, with 99%
 * confidence. */
double summary_percentile_bound(const double *sorted, size_t count, double percent);
/* By the same rule, the fewest queries that bound a percentile when `late` of them are above it. */
size_t summary_queries_needed(size_t late, double percent);
/* Sets a measurement's latencies. Sorts the seconds. */
void summary_describe_latencies(double *seconds, size_t count, struct measurement *measurement);

#endif
