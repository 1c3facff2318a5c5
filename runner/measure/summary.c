#include "runner/measure/summary.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <limits.h>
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

void summary_describe_repeats(struct measurement *measurement)
{
    size_t count = measurement->repeats.count;
    double *rates = calloc(count + 1, sizeof *rates);
    if (!rates) {
        measurement->out_of_memory = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        rates[i] = measurement->repeats.items[i].throughput;
    struct summary summary = summary_of_rates(rates, count);
    free(rates);
    measurement->throughput = summary.throughput;
    measurement->low = isnan(summary.low) ? -INFINITY : summary.low;
    measurement->high = isnan(summary.high) ? INFINITY : summary.high;
    measurement->cv_percent = summary.cv_percent;
}

/* Whether so few of the values would lie above the percentile one time in a hundred at most. */
static bool is_surprisingly_few(size_t above, size_t count, double percent)
{
    return gsl_cdf_binomial_P((unsigned)above, 1 - percent / 100, (unsigned)count) <= 0.01;
}

size_t summary_queries_needed(size_t late, double percent)
{
    size_t too_few = late, enough = late + 1;
    while (!is_surprisingly_few(late, enough, percent) && enough < UINT_MAX / 2)
        enough *= 2;
    while (too_few + 1 < enough) {
        size_t middle = (too_few + enough) / 2;
        if (is_surprisingly_few(late, middle, percent))
            enough = middle;
        else
            too_few = middle;
    }
    return enough;
}

double summary_percentile(const double *sorted, size_t count, double percent)
{
    return count ? sorted[(size_t)fmax(1, ceil(percent * (double)count / 100)) - 1] : NAN;
}

double summary_percentile_bound(const double *sorted, size_t count, double percent)
{

    size_t above = 0;
    for (size_t end = count; above + 1 < end;) {
        size_t middle = (above + end) / 2;
        if (is_surprisingly_few(middle, count, percent))
            above = middle;
        else
            end = middle;
    }
    return above ? sorted[count - above] : NAN;
}

void summary_describe_latencies(double *seconds, size_t count, struct measurement *measurement)
{
    gsl_sort(seconds, 1, count);
    measurement->mean_ms = count ? 1e3 * gsl_stats_mean(seconds, 1, count) : NAN;
    measurement->p50_ms = 1e3 * summary_percentile(seconds, count, 50);
    measurement->p90_ms = 1e3 * summary_percentile(seconds, count, 90);
    measurement->p99_ms = 1e3 * summary_percentile(seconds, count, 99);
    measurement->p90_bound_ms = 1e3 * summary_percentile_bound(seconds, count, 90);
    measurement->queries = (double)count;
}
