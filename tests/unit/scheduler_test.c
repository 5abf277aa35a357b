/* Which feedback gets the next turn. long_run_test.c follows the same over a day. */
#include "tests/unit/simulation.h"

static void give_cells(struct feedback *feedback, uint32_t count) {
    if (!feedback->pool)
        feedback->pool = pool_new(feedbacks_pool_limit(world.feedbacks));
    for (uint32_t key = 1; key <= count; key++) {
        struct sp_cell cell = {.key = key, .source = feedback->identity.source, .value = 1};
        pool_offer(feedback->pool, cell.source, &cell, 1, LITERAL_BYTES("x"), (struct lineage){0});
    }
}

TEST(nothing_runs_without_a_score_or_an_annotation) {
    add_variable(0, STEADY);
    begin(ALL_FEEDBACK_KINDS);
    assert_null(scheduler_pick(world.scheduler, 0));
    struct feedback *marks = feedbacks_annotated(world.feedbacks, SP_CELL_MARK);
    give_cells(marks, 1);
    assert_ptr_equal(scheduler_pick(world.scheduler, 0), marks);
}

TEST(turns_follow_scores_and_the_scores_of_a_later_plan) {
    uint32_t first = add_variable(0.8, STEADY), second = add_variable(0.1, STEADY);
    begin(ONLY_SETS);
    run_until(NS_PER_SECOND);
    assert_in_range(world.of[second].spent_ns, 1, world.of[first].spent_ns / 4);
    set_score(first, 0.1);
    set_score(second, 0.8);
    scheduler_follow(world.scheduler, world.candidates);
    run_until(10 * NS_PER_SECOND);
    assert_in_range(world.of[first].spent_ns, 1, world.of[second].spent_ns / 4);
}

TEST(a_variable_gains_no_time_by_having_many_feedbacks) {
    uint32_t plain = add_variable(0.4, STEADY), rich = add_variable(0.4, STEADY);
    world.profiles[rich].traits.repeat_share = 0.5;
    begin(ALL_FEEDBACK_KINDS);
    size_t plain_count = candidates_of(world.candidates, plain).count;
    assert_true(candidates_of(world.candidates, rich).count > plain_count);
    run_until(10 * NS_PER_SECOND);
    assert_in_range(world.of[rich].spent_ns, 4800 * NS_PER_MS, 5200 * NS_PER_MS);
}

TEST(muted_feedbacks_and_other_kinds_get_no_turn) {
    add_variable(0.8, STEADY);
    add_variable(0.1, STEADY);
    begin(ONLY_SETS);
    struct feedback *muted = take_turn(NS_PER_MS);
    muted->standing = STANDING_MUTED;
    feedbacks_note_change(world.feedbacks);
    for (int i = 0; i < 1000; i++) {
        const struct feedback *next = take_turn(NS_PER_MS);
        assert_ptr_not_equal(next, muted);
        assert_int_equal(next->identity.kind, FEEDBACK_SET);
    }
}

TEST(a_lasting_decoy_leaves_time_to_a_likely_feedback) {
    uint32_t decoy = add_variable(0.05, STEADY), stuck = add_variable(0.5, DRY);
    begin(ONLY_SETS);
    run_until(20 * NS_PER_SECOND);
    assert_true(world.of[stuck].spent_ns > NS_PER_SECOND);
    assert_true(world.of[decoy].spent_ns > NS_PER_SECOND);
}

TEST(the_status_of_a_feedback_tells_how_its_pool_grows) {
    const char *wanted[] = {"live", "saturated", "noisy"};
    add_variable(0.3, STEADY);
    add_variable(0.3, DRY);
    add_variable(0.3, CHECKSUM);
    begin(ONLY_SETS);
    run_until(10 * NS_PER_SECOND);
    for (size_t i = 0; i < ARRAY_LEN(wanted); i++) {
        const struct feedback *feedback = feedbacks_get(world.feedbacks, ANNOTATED_COUNT + i);
        assert_string_equal(feedback_status(feedback), wanted[feedback->variables[0]]);
    }
}

TEST(a_saturated_history_is_followed_by_a_deeper_one) {
    add_variable(0.5, DRY);
    begin(1 << FEEDBACK_PERM);
    uint8_t deepest = 0;
    while (world.now_ns < 10 * NS_PER_SECOND) {
        struct feedback *feedback = take_turn(NS_PER_MS);
        give_cells(feedback, 10);
        deepest = MAX(deepest, feedback->identity.plan.depth);
    }
    assert_int_equal(deepest, SP_HISTORY_LIMIT);
}

TEST(a_feedback_without_cells_takes_no_pool) {
    add_variable(0.5, DRY);
    begin(ALL_FEEDBACK_KINDS);
    run_until(NS_PER_SECOND);
    assert_true(feedbacks_count(world.feedbacks) > ANNOTATED_COUNT);
    for (size_t i = ANNOTATED_COUNT; i < feedbacks_count(world.feedbacks); i++)
        assert_null(feedbacks_get(world.feedbacks, i)->pool);
}

TEST(losing_its_cells_for_lack_of_memory_costs_a_feedback_no_time) {
    uint32_t evicted = add_variable(0.4, STEADY);
    add_variable(0.4, STEADY);
    begin(ONLY_SETS);
    run_until(NS_PER_SECOND);
    struct feedback *feedback = feedbacks_get(world.feedbacks, ANNOTATED_COUNT);
    assert_int_equal(feedback->variables[0], evicted);
    feedback->pool = pool_new(SIZE_MAX);
    give_cells(feedback, 50000);
    feedbacks_count_memory(world.feedbacks, feedback);
    assert_true(pool_count(feedback->pool) < 25000);
    assert_string_equal(feedback_status(feedback), "live");
    run_until(11 * NS_PER_SECOND);
    assert_in_range(world.of[evicted].spent_ns, 4500 * NS_PER_MS, 5500 * NS_PER_MS);
}

TEST(turns_that_refill_a_pool_do_not_count_as_dry) {
    struct account dry = {0}, refilling = {0};
    for (int turn = 0; turn < 100; turn++) {
        account_charge(&dry, (struct outcome){.runs = 1000}, (struct harvest){0});
        account_charge(&refilling, (struct outcome){.runs = 1000},
                       (struct harvest){.refilling = true});
    }
    assert_true(account_is_saturated(&dry));
    assert_true(account_vigour(&refilling) > 0.9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(nothing_runs_without_a_score_or_an_annotation),
        WORLD_TEST(turns_follow_scores_and_the_scores_of_a_later_plan),
        WORLD_TEST(a_variable_gains_no_time_by_having_many_feedbacks),
        WORLD_TEST(muted_feedbacks_and_other_kinds_get_no_turn),
        WORLD_TEST(a_lasting_decoy_leaves_time_to_a_likely_feedback),
        WORLD_TEST(the_status_of_a_feedback_tells_how_its_pool_grows),
        WORLD_TEST(a_saturated_history_is_followed_by_a_deeper_one),
        WORLD_TEST(a_feedback_without_cells_takes_no_pool),
        WORLD_TEST(turns_that_refill_a_pool_do_not_count_as_dry),
        WORLD_TEST(losing_its_cells_for_lack_of_memory_costs_a_feedback_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
