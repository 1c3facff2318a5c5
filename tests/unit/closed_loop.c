/* Offline and SingleStream. Times are binary fractions, so the answers are exact. */
#include "tests/unit/rig.h"

#include "runner/measure/observe/watch.h"
#include "spank/util/clock.h"

#define OFFLINE(...) .timing = {.scenario = &scenario_offline, __VA_ARGS__}

static const double tick = 1.0 / 1024;

TEST(a_fixed_service_time_gives_an_exact_throughput)
{
    stand_in = (struct stand_in){.seconds = 16 * tick};
    const struct measurement *got =
        rig_measure((struct rig){OFFLINE(.duration = 1, .repeats = 3), .batch = 3});
    holds(got->valid == FLAG_YES && got->throughput == 192 && got->cv_percent == 0);
    holds(got->repeats.count == 3 && got->queries == 192);
    for (size_t i = 0; i < 3; i++)
        holds(got->repeats.items[i].samples == 192 && got->repeats.items[i].seconds == 1);
    holds(got->mean_ms == 15.625 && got->p50_ms == 15.625 && got->p99_ms == 15.625);
    holds(got->window_end - got->window_start == 3 && got->warm_up_seconds == 0.5);
    holds(got->batch == 3 && got->instances == 1 && got->threads_per_instance == 1 &&
          got->duration == 1);
    holds(isnan(got->tokens_per_second) && isnan(got->first_token_ms));
    assert_string_equal(got->scenario, "offline");
    assert_string_equal(got->engine, "stand-in");
}

TEST(queries_go_round_the_dataset_and_only_the_first_is_verified)
{
    stand_in = (struct stand_in){.seconds = 128 * tick};
    rig_measure((struct rig){OFFLINE(.duration = 1), .batch = 3});
    /* Four to warm up, eight timed, and the first batch once more, which is the one out of turn. */
    holds(stand_in.instances[0].queries == 13 && stand_in.instances[0].verified == 1);
    holds(stand_in.instances[0].samples_out_of_turn == 1 && stand_in.instances[0].next_id == 3);
}

static double cold_at_first(size_t instance, size_t query)
{
    (void)instance;
    return query < 4 ? 0.25 : 8 * tick;
}

TEST(a_cold_start_is_not_timed)
{
    stand_in = (struct stand_in){.seconds_for = cold_at_first};
    const struct measurement *got = rig_measure((struct rig){OFFLINE(.duration = 4, .repeats = 2)});
    holds(got->throughput == 128 && got->p99_ms == 7.8125 && got->warm_up_seconds == 1);
}

static double one_to_a_hundred(size_t instance, size_t query)
{
    (void)instance;
    return (double)(query * 37 % 100 + 1) * tick;
}

TEST(percentiles_are_those_of_the_service_times)
{
    stand_in = (struct stand_in){.seconds_for = one_to_a_hundred};
    const struct measurement *got = rig_measure((struct rig){
        .timing = {.scenario = &scenario_single_stream, .duration = 5050 * tick, .repeats = 10}});
    double ms = 1e3 * tick;
    holds(got->queries == 1000 && got->p50_ms == 50 * ms && got->p90_ms == 90 * ms &&
          got->p99_ms == 99 * ms);
    /* By SciPy's binom.cdf, 78 of 1,000 may lie above: the 923rd is the bound. */
    holds(got->p90_bound_ms == 93 * ms && !says(&got->warnings, "p90 rests"));
    near(got->mean_ms, 50.5 * ms, 1e-9);
    near(got->throughput, 1 / (50.5 * tick), 1e-9);
}

TEST(single_stream_warns_under_64_queries_and_takes_no_batch)
{
    struct rig rig = {.timing = {.scenario = &scenario_single_stream, .duration = 63 * tick}};
    stand_in = (struct stand_in){.seconds = tick};
    holds(
        says(&rig_measure(rig)->warnings, "p90 rests on 63 queries, and LoadGen's rule needs 64"));
    rig.timing.duration = 64 * tick;
    holds(!says(&rig_measure(rig)->warnings, "p90 rests"));
    rig.batch = 2;
    refused(rig_open(&rig), "only Offline has batches");
    rig_close(&rig);
}

static double slower_in_the_second_second(size_t instance, size_t query)
{
    (void)instance;
    return query >= 4 + 8 ? 0.25 : 0.125;
}

TEST(the_throughput_is_the_harmonic_mean_of_the_repeats)
{
    stand_in = (struct stand_in){.seconds_for = slower_in_the_second_second};
    const struct measurement *got = rig_measure((struct rig){OFFLINE(.duration = 1, .repeats = 2)});
    holds(got->repeats.items[0].throughput == 8 && got->repeats.items[1].throughput == 4);
    near(got->throughput, 16.0 / 3, 1e-12);
    near(got->cv_percent, 100 * sqrt(8) / 6, 1e-9);
}

TEST(tokens_have_their_own_times)
{
    stand_in = (struct stand_in){.seconds = 0.5, .tokens = 7, .first_token_share = 0.25};
    const struct measurement *got = rig_measure((struct rig){OFFLINE(.duration = 2), .batch = 2});
    holds(got->tokens_per_sample == 7 && got->tokens_per_second == 28);
    holds(got->first_token_ms == 125 && got->each_token_ms == 62.5);
}

static double own_seconds[STAND_IN_INSTANCES];

static double by_instance(size_t instance, size_t query)
{
    (void)query;
    return own_seconds[instance];
}

/* Queries are about as long as a repeat, so the instances end at different times. */
TEST(instances_add_up_and_none_rests_while_another_is_timed)
{
    for (int round = 0; round < 40; round++) {
        struct rig rig = {OFFLINE(.duration = 1, .repeats = pick(1, 4), .instances = pick(2, 12))};
        double expected = 0, busy[STAND_IN_INSTANCES];
        for (size_t i = 0; i < rig.timing.instances; i++) {
            own_seconds[i] = (double)pick(300, 1500) * tick;
            expected += 1 / own_seconds[i];
        }
        stand_in = (struct stand_in){.seconds_for = by_instance};
        struct measurement *got = measurement_create(&fault);
        made(got);
        succeeds(rig_open(&rig));
        double start = clock_steady(), last_timed = 0;
        for (size_t i = 0; i < rig.timing.instances; i++) {
            busy[i] = stand_in.instances[i].busy_seconds;
            last_timed = fmax(last_timed, ceil(1 / own_seconds[i]) * own_seconds[i] *
                                              (double)rig.timing.repeats);
        }
        succeeds(scenario_offline.measure(rig.harness, got, &fault));
        holds(got->repeats.count == rig.timing.repeats && rig.harness->ended == start + last_timed);
        for (size_t i = 0; i < got->repeats.count; i++) {
            near(got->repeats.items[i].throughput, expected, 1e-9);
            near(got->repeats.items[i].samples / got->repeats.items[i].seconds, expected, 1e-9);
        }
        for (size_t i = 0; i < rig.timing.instances; i++) {
            const struct stand_in_instance *instance = &stand_in.instances[i];
            holds(instance->last_end >= start + last_timed);
            holds(instance->busy_seconds - busy[i] == instance->last_end - start);
        }
        rig_close(&rig);
        measurement_destroy(got);
    }
}

TEST(the_latencies_are_those_of_all_instances_timed_queries)
{
    own_seconds[0] = 0.25;
    own_seconds[1] = 1.5;
    stand_in = (struct stand_in){.seconds_for = by_instance};
    const struct measurement *got =
        rig_measure((struct rig){OFFLINE(.duration = 1, .instances = 2)});
    holds(got->queries == 5 && got->p50_ms == 250 && got->p99_ms == 1500 && got->mean_ms == 500);
    holds(got->window_end - got->window_start == 1.5);
}

TEST(on_a_schedule_the_repeats_do_not_drift)
{
    struct rig rig = {OFFLINE(.duration = 1, .repeats = 6)};
    stand_in = (struct stand_in){.seconds = 0.375};
    const struct measurement *got = rig_measure(rig);
    holds(got->window_end - got->window_start == 6.75);
    rig.on_schedule = true;
    got = rig_measure(rig);
    holds(got->window_end - got->window_start == 6);
    near(got->throughput, 1 / 0.375, 1e-12);
}

static void expect_verdict(struct stand_in behaviour, bool inexact, const char *reason)
{
    stand_in = behaviour;
    stand_in.seconds = 0.125;
    const struct measurement *got =
        rig_measure((struct rig){OFFLINE(.duration = 1, .repeats = 2), .inexact = inexact});
    check(reason ? says(&got->invalid_reasons, reason) : got->invalid_reasons.count == 0,
          "expected: %s", reason);
    holds(got->valid == flag_of(!reason) && got->throughput == 8);
}

TEST(wrong_outputs_make_the_measurement_invalid)
{
    const char *const changed = "the outputs are wrong: the same input gave two different outputs";
    expect_verdict((struct stand_in){.odd_from = 6, .odd_value = NAN}, false,
                   "output value holds nan");
    expect_verdict((struct stand_in){.odd_from = 6, .odd_value = INFINITY}, false,
                   "output value holds inf");
    expect_verdict((struct stand_in){.odd_from = 1, .odd_value = 0.5F}, false, changed);
    expect_verdict((struct stand_in){.odd_from = 20, .odd_value = 0.5F}, false, changed);
    expect_verdict((struct stand_in){.fails_at = 7}, false, "the stand-in broke");
    expect_verdict((struct stand_in){.odd_from = 6, .odd_value = NAN}, true,
                   "output value is not a number");
    expect_verdict((struct stand_in){.odd_from = 6, .odd_value = INFINITY}, true, NULL);
    expect_verdict((struct stand_in){0}, false, NULL);
}

TEST(threads_that_no_instance_gets_are_pointed_out)
{
    struct rig rig = {OFFLINE(.duration = 1, .instances = 2)};
    stand_in = (struct stand_in){.seconds = 0.125};
    holds(!says(&rig_measure(rig)->warnings, "left over"));
    rig.spare_threads = 1;
    holds(says(&rig_measure(rig)->warnings, "1 thread left over after 2 equal instances"));
}

static void expect_warning(double other, double stolen, double throttled, double available,
                           const char *words)
{
    struct measurement *got = measurement_create(&fault);
    made(got);
    got->other_load_seconds = other;
    got->steal_seconds = stolen;
    got->throttled_seconds = throttled;
    warn_of_disturbances(got, available);
    check(got->warnings.count == (words != NULL) && (!words || says(&got->warnings, words)),
          "expected: %s", words);
    measurement_destroy(got);
}

TEST(a_disturbance_is_a_warning_from_its_threshold_on)
{
    expect_warning(4.9, 1.9, 0.04, 100, NULL);
    expect_warning(NAN, NAN, NAN, 100, NULL);
    expect_warning(0.04, 0.04, 0.04, 0.1, NULL);
    expect_warning(6, 0, 0, 100, "6% of the CPUs' time went to other processes");
    expect_warning(0, 3, 0, 100, "3% of the CPUs' time went to the hypervisor");
    expect_warning(0, 0, 1, 100, "1% of the CPUs' time went to throttling");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fixed_service_time_gives_an_exact_throughput),
        cmocka_unit_test(queries_go_round_the_dataset_and_only_the_first_is_verified),
        cmocka_unit_test(a_cold_start_is_not_timed),
        cmocka_unit_test(percentiles_are_those_of_the_service_times),
        cmocka_unit_test(single_stream_warns_under_64_queries_and_takes_no_batch),
        cmocka_unit_test(the_throughput_is_the_harmonic_mean_of_the_repeats),
        cmocka_unit_test(tokens_have_their_own_times),
        cmocka_unit_test(instances_add_up_and_none_rests_while_another_is_timed),
        cmocka_unit_test(the_latencies_are_those_of_all_instances_timed_queries),
        cmocka_unit_test(on_a_schedule_the_repeats_do_not_drift),
        cmocka_unit_test(wrong_outputs_make_the_measurement_invalid),
        cmocka_unit_test(threads_that_no_instance_gets_are_pointed_out),
        cmocka_unit_test(a_disturbance_is_a_warning_from_its_threshold_on),
    };
    return RUN_TESTS(tests);
}
