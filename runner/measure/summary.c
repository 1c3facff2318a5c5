#include "runner/measure/summary.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <math.h>
#include <stdlib.h>

struct summary summary_of_rates(const double *rates, size_t count)
{
    double mean = 0, squares = 0, n = (double)count;
    for (size_t i = 0; i < count; i++)
        mean += 1 / rates[i] / n;
    if (count < 2)
        return (struct summary){count ? 1 / mean : NAN, NAN, NAN, NAN};
    for (size_t i = 0; i < count; i++)
        squares += (1 / rates[i] - mean) * (1 / rates[i] - mean);
    double margin = gsl_cdf_tdist_Pinv(0.975, n - 1) * sqrt(squares / (n - 1) / n);
    return (struct summary){1 / mean, 1 / (mean + margin),
                            margin < mean ? 1 / (mean - margin) : NAN,
                            100 * gsl_stats_sd(rates, 1, count) / gsl_stats_mean(rates, 1, count)};
}

int summary_record(json_t *record, struct error *error)
{
    const json_t *repeats = json_at(record, "measurement.repeats");
    size_t count = json_array_size(repeats);
    double *rates = calloc(count + 1, sizeof *rates);
    if (!rates)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        rates[i] = json_figure_at(json_array_get(repeats, i), "throughput");
    struct summary summary = summary_of_rates(rates, count);
    free(rates);
    if (json_put(record, "result.throughput", json_figure(summary.throughput), error) < 0 ||
        json_put(record, "result.interval95",
                 json_pack("{so so}", "low", json_figure(summary.low), "high",
                           json_figure(summary.high)),
                 error) < 0)
        return -1;
    return json_put(record, "result.cv_percent", json_figure(summary.cv_percent), error);
}

double summary_percentile(const double *sorted, size_t count, double percent)
{
    return count ? sorted[(size_t)fmax(1, ceil(percent * (double)count / 100)) - 1] : NAN;
}

double summary_percentile_bound(const double *sorted, size_t count, double percent)
{
    /* The most values above the percentile that would still be a one-in-a-hundred shortfall. */
    size_t above = 0;
    for (size_t end = count; above + 1 < end;) {
        size_t middle = (above + end) / 2;
        if (gsl_cdf_binomial_P((unsigned)middle, 1 - percent / 100, (unsigned)count) <= 0.01)
            above = middle;
        else
            end = middle;
    }
    return above ? sorted[count - above] : NAN;
}

json_t *summary_of_latencies(double *seconds, size_t count)
{
    gsl_sort(seconds, 1, count);
    return json_pack("{so so so so so sI}", "mean",
                     json_figure(count ? 1e3 * gsl_stats_mean(seconds, 1, count) : NAN), "p50",
                     json_figure(1e3 * summary_percentile(seconds, count, 50)), "p90",
                     json_figure(1e3 * summary_percentile(seconds, count, 90)), "p99",
                     json_figure(1e3 * summary_percentile(seconds, count, 99)), "p90_bound",
                     json_figure(1e3 * summary_percentile_bound(seconds, count, 90)), "queries",
                     (json_int_t)count);
}
