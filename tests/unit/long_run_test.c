/* The policy over a simulated day, with a very quick target and with a very slow one. */
#include "tests/unit/simulation.h"

#include <math.h>

#define QUICK_NS 4000
#define SLOW_RUN_NS (10 * NS_PER_MS)

static const uint64_t speeds[] = {QUICK_NS, SLOW_RUN_NS};

static void reset_with_speed(uint64_t run_ns) {
    world_reset(NULL);
    world.run_ns = run_ns;
}

/* The leader never stops growing, so it leaves nothing of its own accord. Each pick weighs all
 * variables, and turns of the usual length would make this test take a minute. */
static void assert_all_variables_are_tried(uint64_t run_ns, uint64_t end_ns) {
    reset_with_speed(run_ns);
    for (uint32_t rank = 1; rank <= MAX_VARIABLES; rank++)
        add_variable(0.1 / rank, rank == 1 ? STEADY : DRY);
    begin(ONLY_SETS);
    for (uint32_t v = 0; v < MAX_VARIABLES; v++)
        while (!world.of[v].spent_ns) {
            assert_true(world.now_ns < end_ns);
            take_turn(world.now_ns / 20);
        }
    assert_true(world.of[0].spent_ns > world.now_ns / 5);
}

TEST(the_last_of_thousands_of_variables_is_tried) {
    assert_all_variables_are_tried(QUICK_NS, DAY);
    /* Here one round for each takes 44 minutes, which is more than the floor's part of a day. */
    assert_all_variables_are_tried(SLOW_RUN_NS, 30 * DAY);
}

TEST(every_candidate_of_every_variable_is_tried) {
    for (size_t i = 0; i < ARRAY_LEN(speeds); i++) {
        reset_with_speed(speeds[i]);
        add_variable(0.9, STEADY);
        for (int v = 0; v < 3; v++)
            add_variable(0.001, DRY);
        begin(ALL_FEEDBACK_KINDS);
        run_until(DAY);
        for (uint32_t v = 0; v < world.catalog.variable_count; v++) {
            struct candidate_list list = candidates_of(world.candidates, v);
            assert_true(list.count > 3);
            for (size_t k = 0; k < list.count; k++) {
                struct feedback_identity identity =
                    feedback_identity_of(&list.items[k], &world.catalog);
                const struct feedback *feedback =
                    feedbacks_find(world.feedbacks, feedback_id(&identity));
                assert_true(feedback && feedback->account.executions > 0);
            }
        }
    }
}

/* What one edge in a thousand earns a feedback beyond its equals, as a part of the run's age. */
static double reward_at(uint64_t run_ns, uint64_t age_ns) {
    reset_with_speed(run_ns);
    for (int v = 0; v < 8; v++)
        add_variable(0.1, DRY);
    begin(ONLY_SETS);
    run_until(age_ns);
    world.of[3].next_growth = 0.001;
    run_until(age_ns + age_ns / 5);
    return ((double)world.of[3].spent_ns - (double)world.of[4].spent_ns) / (double)age_ns;
}

TEST(a_late_edge_earns_time_in_proportion_to_the_age_of_the_run) {
    for (size_t i = 0; i < ARRAY_LEN(speeds); i++) {
        double early = reward_at(speeds[i], 20 * MINUTE), late = reward_at(speeds[i], 20 * HOUR);
        assert_true(late > 0.003 && late < 0.19);
        assert_true(late > early / 2 && late < early * 2);
    }
}

TEST(a_growing_pool_keeps_its_time_and_others_fade_but_not_to_nothing) {
    for (size_t i = 0; i < ARRAY_LEN(speeds); i++) {
        reset_with_speed(speeds[i]);
        const uint32_t fading[] = {add_variable(0.3, DRY), add_variable(0.3, CHECKSUM)};
        uint32_t growing = add_variable(0.3, STEADY);
        begin(ONLY_SETS);
        for (uint64_t hour = 1; hour <= 24; hour++) {
            run_until(hour * HOUR);
            assert_true(world.of[growing].spent_ns > HOUR / 2);
            for (size_t k = 0; k < ARRAY_LEN(fading); k++)
                assert_in_range(world.of[fading[k]].spent_ns, HOUR / 1000, HOUR / 5);
        }
    }
}

TEST(a_pool_that_dries_up_late_gives_its_time_back) {
    for (size_t i = 0; i < ARRAY_LEN(speeds); i++) {
        reset_with_speed(speeds[i]);
        uint32_t drying = add_variable(0.4, STEADY), growing = add_variable(0.4, STEADY);
        begin(ONLY_SETS);
        run_until(2 * HOUR);
        assert_true(world.of[drying].spent_ns > world.of[growing].spent_ns / 2);
        world.of[drying].rate = DRY;
        run_until(20 * HOUR);
        run_until(DAY);
        assert_in_range(world.of[drying].spent_ns, 1, world.of[growing].spent_ns / 2);
    }
}

TEST(sums_stay_finite_and_shares_add_up) {
    for (size_t i = 0; i < ARRAY_LEN(speeds); i++) {
        reset_with_speed(speeds[i]);
        add_variable(0.5, CHECKSUM);
        add_variable(1e-12, STEADY);
        begin(ONLY_SETS);
        /* The day, and then a last hour ten years on. */
        for (int hour = 1; hour <= 25; hour++) {
            world.now_ns = hour <= 24 ? world.now_ns : 3650 * DAY;
            world.of[hour % 2].next_growth = 1;
            run_until(world.now_ns + HOUR);
            double share = feedbacks_share(world.feedbacks, world.now_ns);
            assert_true(share > (hour <= 24 ? 0.95 : 0) && share <= 1);
        }
        for (size_t k = ANNOTATED_COUNT; k < feedbacks_count(world.feedbacks); k++) {
            const struct feedback *feedback = feedbacks_get(world.feedbacks, k);
            assert_true(isnormal(feedback->arm.pay) && isnormal(feedback->arm.cost_ns));
            assert_true(isnormal(feedback_belief(feedback)));
        }
    }
}

static uint64_t next_turn_ns(void) {
    uint64_t start_ns = world.now_ns;
    take_turn(arms_turn_ns(world.now_ns));
    return world.now_ns - start_ns;
}

TEST(turns_grow_with_the_run_but_a_trial_stays_short) {
    add_variable(0.5, STEADY);
    uint32_t latecomer = add_variable(0, DRY);
    begin(ONLY_SETS);
    uint64_t first_ns = next_turn_ns();
    run_until(10 * MINUTE);
    uint64_t later_ns = next_turn_ns();
    run_until(DAY);
    assert_in_range(later_ns, 3 * first_ns, NS_PER_SECOND);
    assert_in_range(next_turn_ns(), MAX(later_ns, 20 * first_ns), NS_PER_SECOND);
    set_score(latecomer, 0.5);
    scheduler_follow(world.scheduler, world.candidates);
    assert_in_range(next_turn_ns(), 1, 2 * first_ns);
    assert_true(world.of[latecomer].spent_ns > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_last_of_thousands_of_variables_is_tried),
        WORLD_TEST(every_candidate_of_every_variable_is_tried),
        WORLD_TEST(a_late_edge_earns_time_in_proportion_to_the_age_of_the_run),
        WORLD_TEST(a_growing_pool_keeps_its_time_and_others_fade_but_not_to_nothing),
        WORLD_TEST(a_pool_that_dries_up_late_gives_its_time_back),
        WORLD_TEST(sums_stay_finite_and_shares_add_up),
        WORLD_TEST(turns_grow_with_the_run_but_a_trial_stays_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
