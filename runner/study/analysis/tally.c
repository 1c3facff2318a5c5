#include "runner/study/analysis/tally.h"

#include "spank/util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int text_order(const char *a, const char *b)
{
    return a == b ? 0 : strverscmp(a, b);
}

static int contest_order(const struct observation *a, const struct observation *b)
{
    int order = text_order(a->workload, b->workload);
    for (size_t term = 0; !order && term < TERM_COUNT; term++)
        order = text_order(a->terms[term], b->terms[term]);
    return order;
}

int observation_order(const struct observation *a, const struct observation *b)
{
    int order = contest_order(a, b);
    order = order ? order : text_order(a->platform, b->platform);
    for (size_t manner = 0; !order && manner < MANNER_COUNT; manner++)
        order = text_order(a->manners[manner], b->manners[manner]);
    for (size_t extent = EXTENT_COUNT; !order && extent-- > 0;)
        order =
            (a->extents[extent] > b->extents[extent]) - (a->extents[extent] < b->extents[extent]);
    return order;
}

static int by_job(const void *first, const void *second)
{
    const struct observation *a = first, *b = second;
    int order = observation_order(a, b);
    order = order ? order : text_order(a->node, b->node);
    return order ? order : text_order(a->job, b->job);
}

static int estimate_cell(struct cell *cell, const double *rates, struct reading *readings,
                         double *job_rates, struct error *error)
{
    struct reading reading = {0};
    size_t count = 0, metered = 0;
    for (const struct observation *at = cell->first; at < cell->first + cell->count; at++) {
        reading.node += at > cell->first && at->node != at[-1].node;
        reading.job += at > cell->first && (at->node != at[-1].node || at->job != at[-1].job);
        for (size_t i = 0; i < at->rate_count; i++) {
            reading.rate = rates[at->first_rate + i];
            readings[count++] = reading;
        }
        metered += at->watts > 0;
        cell->watts += at->watts;
    }
    cell->watts = metered ? cell->watts / (double)metered : NAN;
    cell->job_rates = job_rates;
    return estimate_make(readings, count, &cell->estimate, job_rates, error);
}

double cell_per_node(const struct cell *cell)
{
    return cell->estimate.throughput / cell->first->extents[EXTENT_NODES];
}

struct comparison compare_per_node(const struct cell *a, const struct cell *b)
{
    struct estimate first = a->estimate, second = b->estimate;
    first.throughput = cell_per_node(a);
    second.throughput = cell_per_node(b);
    return estimate_compare(&first, &second);
}

static void enter(struct contest *contest, const struct cell *cell)
{
    const struct cell **last =
        contest->entrants + contest->entrant_count - (contest->entrant_count > 0);
    if (!contest->entrant_count || (*last)->first->platform != cell->first->platform) {
        contest->entrants[contest->entrant_count++] = cell;
        return;
    }
    double nodes = cell->first->extents[EXTENT_NODES], held = (*last)->first->extents[EXTENT_NODES];
    if (nodes < held || (nodes == held && cell_per_node(cell) > cell_per_node(*last)))
        *last = cell;
}

const struct cell *contest_entrant(const struct contest *contest, const char *platform)
{
    for (size_t low = 0, high = contest->entrant_count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = text_order(platform, contest->entrants[middle]->first->platform);
        if (order == 0)
            return contest->entrants[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

static size_t standing(const struct contest *contest)
{
    const char *const *terms = contest->first->terms;
    return 8 * contest->entrant_count + (text_equal(terms[TERM_ENGINE], "native") ? 4 : 0) +
           (text_equal(terms[TERM_SIZE], "full") ? 2 : 0) +
           text_equal(terms[TERM_SCENARIO], "offline");
}

static bool yields_to(const struct contest *contest, const struct contest *other)
{
    if (standing(other) < standing(contest) + (other >= contest))
        return false;
    for (size_t i = 0; i < contest->entrant_count; i++)
        if (contest_entrant(other, contest->entrants[i]->first->platform))
            return true;
    return false;
}

/* `first` to `end` are the contests of one workload. */
static void tell_apart(struct contest *contest, const struct contest *first,
                       const struct contest *end)
{
    char terms[LABEL_BYTES] = "";
    for (size_t term = 0; term < TERM_COUNT; term++) {
        const char *own = contest->first->terms[term];
        bool differs = false;
        for (const struct contest *other = first; other < end; other++)
            differs |= other->first->terms[term] != own;
        if (differs && *own)
            text_append(terms, sizeof terms, "%s%s", *terms ? ", " : "", own);
    }
    text_format(contest->label, LABEL_BYTES, end - first > 1 ? "%s (%s)" : "%s",
                contest->first->workload, *terms ? terms : "unstated");
    for (const struct contest *other = first; other < end; other++)
        if (yields_to(contest, other) &&
            (!contest->main || standing(other) > standing(contest->main)))
            contest->main = other;
    for (size_t i = 0; i < contest->entrant_count; i++)
        if (!contest->best || cell_per_node(contest->entrants[i]) > cell_per_node(contest->best))
            contest->best = contest->entrants[i];
}

static void form_contests(struct tally *tally)
{
    struct contest *contest = tally->contests, *first = contest;
    for (size_t i = 0; i < tally->cell_count; i++) {
        struct cell *cell = &tally->cells[i];
        if (i == 0 || contest_order(contest->first, cell->first)) {
            contest = &tally->contests[tally->contest_count++];
            *contest = (struct contest){
                .first = cell->first, .cells = cell, .entrants = tally->entrants + i};
        }
        cell->contest = contest;
        contest->cell_count++;
        enter(contest, cell);
    }
    for (struct contest *end = first; first < tally->contests + tally->contest_count; first = end) {
        while (end < tally->contests + tally->contest_count &&
               end->first->workload == first->first->workload)
            end++;
        for (contest = first; contest < end; contest++)
            tell_apart(contest, first, end);
    }
}

static int form_cells(struct tally *tally, struct reading *readings, struct error *error)
{
    const struct evidence *evidence = tally->evidence;
    const struct observation *all = evidence->observations;
    for (size_t first = 0, end = 0; first < evidence->count; first = end) {
        while (end < evidence->count && observation_order(all + first, all + end) == 0)
            end++;
        struct cell *cell = &tally->cells[tally->cell_count++];
        *cell = (struct cell){.first = all + first, .count = end - first};
        if (estimate_cell(cell, evidence->rates, readings, tally->job_rates + first, error) < 0)
            return -1;
    }
    form_contests(tally);
    return 0;
}

int tally_make(struct tally *tally, struct evidence *evidence, struct error *error)
{
    /* Pages of these that no cell reaches are never touched. */
    size_t most = evidence->count + 1;
    struct reading *readings = calloc(evidence->rate_count + 1, sizeof *readings);
    *tally = (struct tally){.evidence = evidence,
                            .cells = calloc(most, sizeof(struct cell)),
                            .contests = calloc(most, sizeof(struct contest)),
                            .job_rates = calloc(most, sizeof(double)),
                            .entrants = calloc(most, sizeof(struct cell *))};
    if (evidence->count)
        qsort(evidence->observations, evidence->count, sizeof *evidence->observations, by_job);
    int status = readings && tally->cells && tally->contests && tally->job_rates && tally->entrants
                     ? form_cells(tally, readings, error)
                     : fail_memory(error);
    free(readings);
    return status;
}

void tally_release(struct tally *tally)
{
    free(tally->cells);
    free(tally->contests);
    free(tally->job_rates);
    free(tally->entrants);
}

bool cell_alike(const struct cell *a, const struct cell *b, unsigned manners, unsigned extents)
{
    bool alike = a->first->platform == b->first->platform;
    for (size_t i = 0; alike && i < MANNER_COUNT; i++)
        alike = manners >> i & 1 || a->first->manners[i] == b->first->manners[i];
    for (size_t i = 0; alike && i < EXTENT_COUNT; i++)
        alike = extents >> i & 1 || a->first->extents[i] == b->first->extents[i];
    return alike;
}

json_t *cell_setup(const struct cell *cell, enum extent skipped)
{
    static const char *const nouns[EXTENT_COUNT] = {"thread", "instance", "node", "sample"};
    const char *const *manners = cell->first->manners, *numa = manners[MANNER_NUMA];
    char text[LABEL_BYTES];
    bool usual =
        !*numa || text_equal(numa, text_equal(manners[MANNER_POLICY], "none") ? "none" : "local");
    text_format(text, sizeof text, "%s%s%s%s%s", manners[MANNER_POLICY], usual ? "" : "/",
                usual ? "" : numa, text_equal(manners[MANNER_SMT], "on") ? ", SMT" : "",
                text_equal(manners[MANNER_KERNELS], "generic") ? ", generic kernels" : "");
    for (enum extent extent = 0; extent < EXTENT_COUNT; extent++) {
        double count = cell->first->extents[extent];
        if (extent != skipped && count > (extent != EXTENT_THREADS))
            text_append(text, sizeof text, "%s%g %s%s%s", *text ? ", " : "", count, nouns[extent],
                        count == 1 ? "" : "s", extent == EXTENT_BATCH ? " a batch" : "");
    }
    return json_known(text);
}

json_t *cell_heading(const struct cell *cell)
{
    return json_pack("{so ss so}", "workload", json_text(cell->contest->label), "platform",
                     cell->first->platform, "setup", cell_setup(cell, EXTENT_COUNT));
}

json_t *json_interval(double low, double high)
{
    return isnan(low) ? json_null()
                      : json_pack("{so so}", "low", json_figure(low), "high", json_figure(high));
}
