/* The statistics of one measurement. NAN stands for what too few values cannot tell. */
#ifndef DLBENCH_SUMMARY_H
#define DLBENCH_SUMMARY_H

#include "runner/formats/json.h"

struct summary {
    double throughput; /* the harmonic mean of the rates */
    double low, high;  /* Student's 95% interval for the time per sample, inverted */
    double cv_percent; /* of the rates */
};

struct summary summary_of_rates(const double *rates, size_t count);
/* Sets a record's throughput, interval and CV from "measurement.repeats". */
int summary_record(json_t *record, struct error *error);

/* The nearest-rank percentile of sorted values. */
double summary_percentile(const double *sorted, size_t count, double percent);
/* LoadGen's early-stopping estimate: a value that the true percentile is under, with 99%
 * confidence. */
double summary_percentile_bound(const double *sorted, size_t count, double percent);
/* A record's "result.latency_ms". Sorts the seconds. */
json_t *summary_of_latencies(double *seconds, size_t count);

#endif
