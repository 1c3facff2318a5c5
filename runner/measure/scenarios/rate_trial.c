#include "runner/measure/scenarios/rate_trial.h"

#include "runner/measure/summary.h"
#include "spank/util/clock.h"
#include "spank/util/numbers.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

enum { PERCENTILE = 99, FEWEST_QUERIES = 8, MOST_PLANNED = 1 << 18, EXTENSION = 4 };
enum { MOST_QUERIES = EXTENSION * MOST_PLANNED };
enum bound { BOUND_QUERY, BOUND_FIRST_TOKEN, BOUND_EACH_TOKEN, BOUND_COUNT };

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): contended members get their own lines
struct rate_trial {
    struct harness *harness;
    gsl_rng *random;
    double *arrivals; /* seconds after the start */
    struct answered_query *answers, *kept;
    atomic_bool *answered;

    struct latency_bounds bounds;
    size_t planned, limit; /* the fewest queries for a pass, and the most that may be asked */
    _Alignas(128) atomic_size_t next_arrival;
    _Alignas(128) atomic_bool decided;

    /* Whoever holds `judging` owns the rest. */
    _Alignas(128) atomic_flag judging;
    size_t late[BOUND_COUNT];
    size_t needed; /* queries for a pass, given those that were late */
    struct trial_result result;
};

struct rate_trial *rate_trial_create(struct harness *harness, struct error *error)
{
    struct rate_trial *trial = aligned_alloc(_Alignof(struct rate_trial), sizeof *trial);
    gsl_set_error_handler_off();
    if (trial)
        *trial = (struct rate_trial){.harness = harness,
                                     .random = gsl_rng_alloc(gsl_rng_mt19937),
                                     .arrivals = calloc(MOST_QUERIES, sizeof *trial->arrivals),
                                     .answers = calloc(MOST_QUERIES, sizeof *trial->answers),
                                     .kept = calloc(MOST_QUERIES, sizeof *trial->kept),
                                     .answered = calloc(MOST_QUERIES, sizeof *trial->answered),
                                     .judging = ATOMIC_FLAG_INIT};
    if (trial && trial->random && trial->arrivals && trial->answers && trial->kept &&
        trial->answered)
        return trial;
    rate_trial_destroy(trial);
    fail_memory(error);
    return NULL;
}

void rate_trial_destroy(struct rate_trial *trial)
{
    if (!trial)
        return;
    gsl_rng_free(trial->random);
    free(trial->arrivals);
    free(trial->answers);
    free(trial->kept);
    free(trial->answered);
    free(trial);
}

static bool exceeds(double seconds, double bound)
{
    return bound > 0 && seconds > bound;
}

/* As in LoadGen, each bound must hold for 99% by itself. Gives the most that were late for one. */
static size_t count_late(struct rate_trial *trial, const struct answered_query *answer)
{
    size_t tokens = trial->harness->subject->tokens, most = 0;
    double each_token =
        tokens > 1 ? (answer->latency - answer->first_token) / (double)(tokens - 1) : 0;
    trial->late[BOUND_QUERY] += exceeds(answer->latency, trial->bounds.query);
    trial->late[BOUND_FIRST_TOKEN] += exceeds(answer->first_token, trial->bounds.first_token);
    trial->late[BOUND_EACH_TOKEN] += exceeds(each_token, trial->bounds.each_token);
    for (size_t bound = 0; bound < BOUND_COUNT; bound++)
        most = larger(most, trial->late[bound]);
    return most;
}

static size_t queries_needed(const struct rate_trial *trial, size_t late)
{
    size_t by_rule =
        trial->result.too_short ? 100 * late : summary_queries_needed(late, PERCENTILE);
    return larger(trial->planned, by_rule);
}

/* Queries count in the order of their arrival. In the order of their answers, the late ones would
 * come last, and some would miss the verdict. */
static void judge(struct rate_trial *trial)
{
    struct trial_result *result = &trial->result;
    if (atomic_flag_test_and_set(&trial->judging))
        return;
    while (!trial->decided && trial->answered[result->queries]) {
        size_t late = count_late(trial, &trial->answers[result->queries++]);
        if (late > result->late)
            trial->needed = queries_needed(trial, late);
        result->late = late;
        result->kept = result->queries >= trial->needed;
        if (result->kept || trial->needed > trial->limit)
            trial->decided = true;
    }
    atomic_flag_clear(&trial->judging);
}

/* False if the trial is decided before that time. */
static bool await_arrival(const struct rate_trial *trial, double arrival)
{
    const double longest_sleep = 0.25;
    while (!trial->decided && arrival - clock_steady() > 2 * longest_sleep)
        clock_sleep(longest_sleep);
    if (!trial->decided)
        clock_wait_until(arrival);
    return !trial->decided;
}

static void serve(void *context, struct instance *instance)
{
    struct rate_trial *trial = context;
    for (size_t index; (index = trial->next_arrival++) < trial->limit;) {
        double arrival = trial->harness->began + trial->arrivals[index];
        if (!await_arrival(trial, arrival))
            break;
        instance_query(instance);
        trial->answers[index] =
            (struct answered_query){.latency = clock_steady() - arrival,
                                    .first_token = instance->response.first_token - arrival};
        trial->answered[index] = true;
        judge(trial);
    }
    instance_check(instance);
}

static void plan_queries(struct rate_trial *trial, const struct trial_plan *plan)
{
    double fewest = (double)summary_queries_needed(0, PERCENTILE);
    double affordable = plan->rate * plan->max_duration;
    bool too_short = affordable < fewest;
    double planned = fmax(plan->rate * plan->duration, too_short ? FEWEST_QUERIES : fewest);
    trial->planned = (size_t)fmin(planned, MOST_PLANNED);
    trial->limit = trial->planned;
    if (!too_short)
        trial->limit =
            larger(trial->planned, (size_t)fmin(affordable, EXTENSION * (double)trial->planned));
    trial->result = (struct trial_result){.rate = plan->rate, .too_short = too_short};
}

int rate_trial_run(struct rate_trial *trial, const struct trial_plan *plan,
                   struct trial_result *result, struct error *error)
{
    plan_queries(trial, plan);
    trial->bounds = plan->bounds;
    trial->needed = trial->planned;
    trial->next_arrival = 0;
    trial->decided = false;
    for (size_t bound = 0; bound < BOUND_COUNT; bound++)
        trial->late[bound] = 0;
    double time = 0;
    for (size_t i = 0; i < trial->limit; i++) {
        trial->arrivals[i] = time;
        trial->answered[i] = false;
        time += gsl_ran_exponential(trial->random, 1 / plan->rate);
    }
    if (harness_run(trial->harness, serve, trial, error) < 0)
        return -1;
    judge(trial); /* the last answers may have come while another instance was judging */
    *result = trial->result;
    return 0;
}

void rate_trial_keep(struct rate_trial *trial)
{
    struct answered_query *spare = trial->kept;
    trial->kept = trial->answers;
    trial->answers = spare;
}

const struct answered_query *rate_trial_kept(const struct rate_trial *trial)
{
    return trial->kept;
}
