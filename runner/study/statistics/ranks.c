#include "runner/study/statistics/ranks.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_int.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_EXACT = 10, MOST_PRODUCT = 330, MOST_SCORE = 45 }; /* the sums' limits at that size */

/* How often each absolute sum arises when one side is shuffled. That depends only on the ties. */
struct permutations {
    struct permutations *next;
    int x[MOST_EXACT], y[MOST_EXACT]; /* sorted */
    size_t count;
    double products[MOST_PRODUCT + 1], scores[MOST_SCORE + 1];
};

struct sums {
    double squares;          /* of the ranks */
    double untied;           /* ordered pairs */
    double triples, spreads; /* over each run of t ties: t(t-1)(t-2), and t(t-1)(2t+5) */
};

void permutations_destroy(struct permutations *known)
{
    for (struct permutations *next; known; known = next) {
        next = known->next;
        free(known);
    }
}

static int order(int a, int b)
{
    return (a > b) - (a < b);
}

/* Average ranks, doubled and centred so that they are whole: the lower values less the higher. */
static struct sums rank(const double *values, size_t count, int *ranks)
{
    struct sums sums = {0};
    for (size_t i = 0; i < count; i++) {
        double ties = 0;
        ranks[i] = 0;
        for (size_t j = 0; j < count; j++) {
            ranks[i] += (values[i] > values[j]) - (values[i] < values[j]);
            ties += values[i] == values[j];
        }
        sums.squares += (double)ranks[i] * ranks[i];
        sums.untied += (double)count - ties;
        sums.triples += (ties - 1) * (ties - 2);
        sums.spreads += (ties - 1) * (2 * ties + 5);
    }
    return sums;
}

static void shuffle(struct permutations *all, size_t placed, int product, int score)
{
    int *y = all->y;
    if (placed == all->count) {
        all->products[abs(product)]++;
        all->scores[abs(score)]++;
    }
    for (size_t i = placed; i < all->count; i++) {
        int chosen = y[i], gain = 0;
        y[i] = y[placed];
        y[placed] = chosen;
        for (size_t j = 0; j < placed; j++)
            gain += order(all->x[placed], all->x[j]) * order(chosen, y[j]);
        shuffle(all, placed + 1, product + all->x[placed] * chosen, score + gain);
        y[placed] = y[i];
        y[i] = chosen;
    }
}

static const struct permutations *count_permutations(const int *x, const int *y, size_t count,
                                                     struct permutations **known)
{
    struct permutations wanted = {.next = *known, .count = count};
    memcpy(wanted.x, x, count * sizeof *x);
    memcpy(wanted.y, y, count * sizeof *y);
    gsl_sort_int(wanted.x, 1, count);
    gsl_sort_int(wanted.y, 1, count);
    for (const struct permutations *old = *known; old; old = old->next)
        if (old->count == count && memcmp(old->x, wanted.x, sizeof old->x) == 0 &&
            memcmp(old->y, wanted.y, sizeof old->y) == 0)
            return old;
    struct permutations *fresh = malloc(sizeof *fresh);
    if (fresh) {
        shuffle(&wanted, 0, 0, 0);
        *fresh = wanted;
        *known = fresh;
    }
    return fresh;
}

static double share_from(const double *counts, size_t most, double sum)
{
    double all = 0, tail = 0;
    for (size_t i = 0; i <= most; i++) {
        all += counts[i];
        tail += (double)i >= fabs(sum) ? counts[i] : 0;
    }
    return tail / all;
}

/* Student's distribution for Spearman, and the normal one with Kendall's correction for ties. */
static void approximate(struct correlation *result, double n, double score, struct sums x,
                        struct sums y)
{
    double rho = fabs(result->spearman), pairs = n * (n - 1);
    double variance = (pairs * (2 * n + 5) - x.spreads - y.spreads) / 18 +
                      (pairs - x.untied) * (pairs - y.untied) / (2 * pairs) +
                      x.triples * y.triples / (9 * pairs * (n - 2));
    result->spearman_p =
        rho < 1 ? 2 * gsl_cdf_tdist_Q(rho * sqrt((n - 2) / (1 - rho * rho)), n - 2) : 0;
    result->kendall_p = 2 * gsl_cdf_ugaussian_Q(fabs(score) / sqrt(variance));
}

static int correlate(const int *x, const int *y, size_t count, const struct sums sums[2],
                     struct permutations **known, struct correlation *result)
{
    double product = 0, score = 0;
    for (size_t i = 0; i < count; i++) {
        product += (double)x[i] * y[i];
        for (size_t j = 0; j < i; j++)
            score += order(x[i], x[j]) * order(y[i], y[j]);
    }
    result->spearman = product / sqrt(sums[0].squares * sums[1].squares);
    result->kendall = 2 * score / sqrt(sums[0].untied * sums[1].untied);
    if (!(result->exact = count <= MOST_EXACT)) {
        approximate(result, (double)count, score, sums[0], sums[1]);
        return 0;
    }
    const struct permutations *all = count_permutations(x, y, count, known);
    if (!all)
        return -1;
    result->spearman_p = share_from(all->products, MOST_PRODUCT, product);
    result->kendall_p = share_from(all->scores, MOST_SCORE, score);
    return 0;
}

int ranks_correlate(const double *x, const double *y, size_t count, struct permutations **known,
                    struct correlation *correlation, struct error *error)
{
    *correlation = (struct correlation){NAN, NAN, NAN, NAN, false};
    if (count < 3)
        return 0;
    int *ranks = calloc(2 * count, sizeof *ranks);
    if (!ranks)
        return fail_memory(error);
    const struct sums sums[] = {rank(x, count, ranks), rank(y, count, ranks + count)};
    int status = sums[0].untied > 0 && sums[1].untied > 0
                     ? correlate(ranks, ranks + count, count, sums, known, correlation)
                     : 0;
    free(ranks);
    return status < 0 ? fail_memory(error) : 0;
}
