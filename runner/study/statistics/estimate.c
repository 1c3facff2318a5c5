#include "runner/study/statistics/estimate.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <math.h>
#include <stdlib.h>

/* A repeat, a job or a node. */
struct member {
    double mean; /* relative to the mean of all */
    double repeats;
    double noise[STRATUM_COUNT]; /* how much of each level's variance is in its mean */
    size_t parents[STRATUM_COUNT];
};

double median_of(double *values, size_t count)
{
    gsl_sort(values, 1, count);
    return count ? gsl_stats_median_from_sorted_data(values, 1, count) : NAN;
}

double cv_percent_of(const double *values, size_t count)
{
    return count > 1 ? 100 * gsl_stats_sd(values, 1, count) / gsl_stats_mean(values, 1, count)
                     : NAN;
}

/* The spread among members of one parent, less what the levels below explain. */
static double added_variance(const struct member *members, size_t count, enum stratum level,
                             const double *variance)
{
    double excess = 0, freedom = 0;
    for (size_t first = 0, end; first < count; first = end) {
        double mean = 0, below = 0;
        for (end = first;
             end < count && members[end].parents[level] == members[first].parents[level]; end++) {
            mean += members[end].mean;
            for (size_t lower = 0; lower < level; lower++)
                below += fmax(0, variance[lower]) * members[end].noise[lower];
        }
        double size = (double)(end - first);
        for (size_t i = first; i < end; i++)
            excess += pow(members[i].mean - mean / size, 2);
        excess -= below * (size - 1) / size;
        freedom += size - 1;
    }
    return freedom > 0 ? fmax(0, excess / freedom) : NAN;
}

/* Replaces the members by their parents, and counts those. */
static size_t climb(struct member *members, size_t count, enum stratum level)
{
    size_t parents = 0;
    for (size_t first = 0, end; first < count; first = end) {
        struct member parent = {.parents[STRATUM_JOB] = members[first].parents[STRATUM_JOB]};
        for (end = first;
             end < count && members[end].parents[level] == members[first].parents[level]; end++)
            parent.repeats += members[end].repeats;
        for (size_t i = first; i < end; i++) {
            double weight = members[i].repeats / parent.repeats;
            parent.mean += weight * members[i].mean;
            for (size_t lower = 0; lower <= level; lower++)
                parent.noise[lower] += weight * weight * members[i].noise[lower];
        }
        parent.noise[level + 1] = 1;
        members[parents++] = parent;
    }
    return parents;
}

/* With equal members this is Student's interval for their means. Unequal ones get the
 * cluster-robust error of Bell and McCaffrey, and fewer degrees of freedom. */
static void set_interval(struct estimate *estimate, const struct member *members,
                         enum stratum level)
{
    double variance = 0, concentration = 0;
    if (estimate->counts[level] < 2)
        return;
    for (size_t i = 0; i < estimate->counts[level]; i++) {
        double weight = members[i].repeats / (double)estimate->counts[STRATUM_PROCESS];
        variance += pow(weight * (members[i].mean - 1), 2) / (1 - weight);
        concentration += weight * weight;
    }
    estimate->top = level;
    estimate->relative_error = sqrt(variance);
    estimate->freedom = fmax(1, 1 / concentration - 1);
    double margin = gsl_cdf_tdist_Pinv(0.975, estimate->freedom) * estimate->relative_error;
    estimate->low = estimate->throughput / (1 + margin);
    estimate->high = margin < 1 ? estimate->throughput / (1 - margin) : NAN;
}

/* Iglewicz and Hoaglin's rule: a modified z-score over 3.5. Jobs within 1% are never outliers. */
static void set_usual_range(struct estimate *estimate, const double *job_rates, double *scratch)
{
    size_t count = estimate->counts[STRATUM_JOB];
    if (count < 5)
        return;
    for (size_t i = 0; i < count; i++)
        scratch[i] = job_rates[i];
    double median = median_of(scratch, count);
    for (size_t i = 0; i < count; i++)
        scratch[i] = fabs(scratch[i] - median);
    double reach = fmax(3.5 / 0.6745 * median_of(scratch, count), 0.01 * median);
    estimate->lowest_usual = median - reach;
    estimate->highest_usual = median + reach;
}

static void analyse(struct estimate *estimate, struct member *members, double *job_rates)
{
    for (enum stratum level = STRATUM_PROCESS; level < STRATUM_COUNT; level++) {
        size_t count = estimate->counts[level];
        estimate->variance[level] = added_variance(members, count, level, estimate->variance);
        for (size_t i = 0; level == STRATUM_JOB && i < count; i++)
            job_rates[i] = estimate->throughput / members[i].mean;
        if (level != STRATUM_PROCESS)
            set_interval(estimate, members, level);
        if (level != STRATUM_NODE)
            estimate->counts[level + 1] = climb(members, count, level);
    }
    estimate->job_cv_percent = cv_percent_of(job_rates, estimate->counts[STRATUM_JOB]);
}

int estimate_make(const struct reading *readings, size_t count, struct estimate *estimate,
                  double *job_rates, struct error *error)
{
    struct member *members = calloc(count, sizeof *members);
    double *rates = calloc(count, sizeof *rates), seconds = 0;
    int status = members && rates ? 0 : fail_memory(error);
    for (size_t i = 0; status == 0 && i < count; i++)
        seconds += 1 / (rates[i] = readings[i].rate) / (double)count;
    for (size_t i = 0; status == 0 && i < count; i++)
        members[i] =
            (struct member){1 / rates[i] / seconds, 1, {1}, {readings[i].job, readings[i].node}};
    if (status == 0) {
        *estimate = (struct estimate){.counts = {count},
                                      .throughput = 1 / seconds,
                                      .cv_percent = cv_percent_of(rates, count),
                                      .relative_error = NAN,
                                      .freedom = NAN,
                                      .low = NAN,
                                      .high = NAN,
                                      .lowest_usual = NAN,
                                      .highest_usual = NAN};
        estimate->median = median_of(rates, count);
        /* Equal rates must stay equal to the bit, or rounding would break ties. */
        if (rates[0] == rates[count - 1])
            estimate->throughput = rates[0];
        analyse(estimate, members, job_rates);
        set_usual_range(estimate, job_rates, rates);
    }
    free(members);
    free(rates);
    return status;
}

double estimate_more_needed(const struct estimate *estimate, double precision)
{
    if (estimate->top == STRATUM_PROCESS)
        return NAN;
    double have = (double)estimate->counts[estimate->top];
    double spread = estimate->relative_error * sqrt(have);
    /* The normal distribution's answer is too few by at most a handful. */
    double need = fmax(have, floor(pow(1.959 * spread / precision, 2)));
    while (need < 1e4 &&
           gsl_cdf_tdist_Pinv(0.975, estimate->freedom + need - have) * spread / sqrt(need) >
               precision)
        need++;
    return need - have;
}

struct comparison estimate_compare(const struct estimate *a, const struct estimate *b)
{
    double ratio = a->throughput / b->throughput;
    double first = pow(a->relative_error, 2), second = pow(b->relative_error, 2);
    if (isnan(first + second))
        return (struct comparison){ratio, NAN, NAN, NAN};
    /* Constant repeats, but for rounding. */
    if (first + second < 1e-28)
        return (struct comparison){ratio, ratio, ratio, ratio < 1 - 1e-12 ? 0 : 1};
    double freedom =
        pow(first + second, 2) / (first * first / a->freedom + second * second / b->freedom);
    double spread = sqrt(first + second), factor = exp(gsl_cdf_tdist_Pinv(0.975, freedom) * spread);
    return (struct comparison){ratio, ratio / factor, ratio * factor,
                               gsl_cdf_tdist_P(log(ratio) / spread, freedom)};
}
