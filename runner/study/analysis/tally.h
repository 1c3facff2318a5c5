/* Evidence sorted into contests, whose results may be ranked together, and their cells. */
#ifndef DLBENCH_TALLY_H
#define DLBENCH_TALLY_H

#include "runner/study/evidence/evidence.h"
#include "runner/study/statistics/estimate.h"

enum { LABEL_BYTES = 512 };

/* One workload on one platform, used in one way. */
struct cell {
    const struct observation *first; /* of `count` */
    size_t count;
    const struct contest *contest;
    struct estimate estimate;
    const double *job_rates;
    double watts;
};

struct contest {
    const struct observation *first;
    char label[LABEL_BYTES]; /* the workload, with the terms that set it apart from its namesakes */
    struct cell *cells;
    size_t cell_count;
    /* For each platform, in the order of their names, the fastest cell on the fewest nodes. */
    const struct cell **entrants;
    size_t entrant_count;
    const struct cell *best;
    /* A namesake on some of the same platforms, which stands for both in counts and medians. */
    const struct contest *main;
};

struct tally {
    struct evidence *evidence;
    struct cell *cells;
    struct contest *contests;
    size_t cell_count, contest_count;
    double *job_rates;
    const struct cell **entrants;
};

/* Sorts the evidence, and borrows it. Release the tally even if this fails. */
int tally_make(struct tally *tally, struct evidence *evidence, struct error *error);
void tally_release(struct tally *tally);

/* Orders observations by their cells. */
int observation_order(const struct observation *a, const struct observation *b);
/* Whether two cells of a platform differ at most in the manners and extents whose bits are set. */
bool cell_alike(const struct cell *a, const struct cell *b, unsigned manners, unsigned extents);
double cell_per_node(const struct cell *cell);
struct comparison compare_per_node(const struct cell *a, const struct cell *b);
/* "compact, 2 x 4 threads", without the extent `skipped`; EXTENT_COUNT skips none. */
json_t *cell_setup(const struct cell *cell, enum extent skipped);
/* A new object with the "workload", "platform" and "setup" that name a cell. */
json_t *cell_heading(const struct cell *cell);
const struct cell *contest_entrant(const struct contest *contest, const char *platform);
/* An object with "low" and "high", or null without a low end. */
json_t *json_interval(double low, double high);

#endif
