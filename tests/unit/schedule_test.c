#include "sp_base/monotonic.h"
#include "sp_engine/schedule/epochs.h"
#include "sp_engine/schedule/shares.h"
#include "sp_engine/state/feedbacks.h"
#include "tests/unit/unit.h"

/* The percentage of 20,000 turns that go to state, when each side finds an edge in one of so many.
 */
static int state_percent(struct shares *shares, int edges_every, int state_every) {
    int turns[SIDES] = {0}, every[SIDES] = {edges_every, state_every};
    for (int i = 0; i < 20000; i++) {
        enum side side = shares_next(shares);
        uint32_t known =
            (uint32_t)shares->edges + (every[side] && (turns[side] + 1) % every[side] == 0);
        turns[side]++;
        shares_count_turn(shares, side, NS_PER_MS, every[side] && turns[side] % every[side] == 0,
                          known);
    }
    return turns[SIDE_STATE] / 200;
}

TEST(edges_get_nearly_all_until_they_stall) {
    struct shares shares = {0};
    assert_in_range(state_percent(&shares, 10, 0), 1, 5);
    state_percent(&shares, 0, 0);
    state_percent(&shares, 0, 0);
    assert_in_range(state_percent(&shares, 0, 0), 50, 90);
}

TEST(a_trickle_of_edges_leaves_state_time_in_a_large_program_only) {
    struct shares small = {.total_ns = 60e9, .edges = 500},
                  large = {.total_ns = 60e9, .edges = 20000};
    for (int i = 0; i < 2; i++) {
        state_percent(&small, 300, 0);
        state_percent(&large, 300, 0);
    }
    assert_in_range(state_percent(&small, 300, 0), 1, 5);
    assert_in_range(state_percent(&large, 300, 0), 15, 45);
}

TEST(edges_keep_a_floor_when_state_pays) {
    assert_in_range(state_percent(&(struct shares){0}, 0, 2), 70, 90);
}

static int graft_percent(uint32_t favoured, uint64_t effort_ns) {
    struct shares shares = {.total_ns = 60e9, .owed_ns = 1};
    int grafts = 0;
    for (int i = 0; i < 1000; i++) {
        bool due = shares_grafts_are_due(&shares);
        grafts += due;
        shares_count_grafts(&shares, NS_PER_MS, due, favoured, effort_ns);
    }
    return grafts / 10;
}

TEST(grafts_get_time_in_a_large_program_until_they_have_been_tried) {
    assert_in_range(graft_percent(2000, 0), 40, 50);
    assert_in_range(graft_percent(10, 0), 1, 5);
    assert_in_range(graft_percent(2000, 10 * NS_PER_SECOND), 1, 5);
    assert_false(shares_grafts_are_due(&(struct shares){.owed_ns = -1, .owed_to_grafts_ns = 1}));
}

static struct account after_rounds(struct harvest harvest, uint32_t step_bytes) {
    struct account account = {0};
    for (uint32_t round = 1; round <= 100; round++) {
        account_count_round(&account, 32, harvest, round);
        account_count_step(&account, step_bytes);
        account_count_turn(&account, 32, 1000, 0, 0);
    }
    return account;
}

TEST(real_state_outweighs_its_imitations) {
    struct account real = after_rounds((struct harvest){1, 1}, 2);
    struct account trivial = after_rounds((struct harvest){0, 0}, 0);
    struct account noise = after_rounds((struct harvest){28, 20}, 2);
    struct account dead_ends = after_rounds((struct harvest){2, 0}, 2);
    struct account length = after_rounds((struct harvest){2, 2}, 200);
    double tenth = merit(&real, 0.5, 100, false) / 10;
    assert_true(merit(&trivial, 0.5, 4, false) < tenth && merit(&noise, 0.5, 2800, false) < tenth);
    assert_true(merit(&dead_ends, 0.5, 200, false) < tenth &&
                merit(&length, 0.5, 1, false) < tenth);
    assert_true(account_is_saturated(&trivial, 4) && !account_is_saturated(&real, 100));
    assert_true(account_is_noise(&noise, 2800) && !account_is_noise(&real, 2800));
}

TEST(epochs_start_short_grow_and_outlast_their_cost) {
    struct epochs epochs = epochs_start(0, 0, 0);
    assert_true(epochs_due(&epochs, NS_PER_SECOND, 0.5));
    uint64_t last = 0;
    for (int i = 0; i < 10; i++) {
        epochs_advance(&epochs, 0, 0);
        assert_in_range(epochs.end_ns, last + 1, i ? UINT64_MAX : 2 * NS_PER_SECOND);
        last = epochs.end_ns;
    }
    epochs_advance(&epochs, 0, 100 * NS_PER_SECOND);
    assert_false(epochs_due(&epochs, 2000 * NS_PER_SECOND, 0.5));
}

TEST(a_plan_lasts_longer_while_state_gets_little_time) {
    struct epochs epochs = epochs_start(0, 0, 0), fixed = epochs_start(10 * NS_PER_SECOND, 0, 0);
    epochs_advance(&epochs, 1000 * NS_PER_SECOND, NS_PER_SECOND);
    assert_true(epochs_due(&epochs, 1030 * NS_PER_SECOND, 0.5));
    assert_false(epochs_due(&epochs, 1090 * NS_PER_SECOND, 0.03));
    assert_true(epochs_due(&epochs, 1110 * NS_PER_SECOND, 0.03));
    epochs_advance(&fixed, 0, NS_PER_SECOND);
    assert_true(epochs_due(&fixed, 10 * NS_PER_SECOND, 0.03));
}

static struct feedback *enlist(struct feedbacks *feedbacks, uint64_t variable, double prior) {
    struct feedback *feedback = feedbacks_add(
        feedbacks, &(struct feedback_identity){.kind = FEEDBACK_SET, .variables = {variable}});
    if (feedback) {
        feedback->standing = STANDING_PLANNED;
        feedback->prior = prior;
    }
    return feedback;
}

TEST(turns_follow_weights) {
    struct feedbacks *feedbacks = feedbacks_new(1 << 20);
    assert_null(feedbacks_next(feedbacks, FEEDBACKS_ANY));
    struct feedback *likely = enlist(feedbacks, 1, 0.9), *muted = enlist(feedbacks, 2, 1);
    enlist(feedbacks, 3, 0.1);
    muted->standing = STANDING_MUTED;
    feedbacks_reweigh(feedbacks);
    int turns = 0;
    for (int i = 0; i < 1000; i++) {
        struct feedback *next = feedbacks_next(feedbacks, FEEDBACKS_ANY);
        assert_ptr_not_equal(next, muted);
        turns += next == likely;
        feedbacks_charge(feedbacks, next, NS_PER_MS);
    }
    assert_in_range(turns, 850, 990);
    assert_null(feedbacks_next(feedbacks, FEEDBACKS_MAXIMISING));
    feedbacks_free(feedbacks);
}

TEST(a_lasting_decoy_leaves_time_to_a_likely_feedback) {
    struct feedbacks *feedbacks = feedbacks_new(1 << 20);
    struct feedback *decoy = enlist(feedbacks, 1, 0.05), *stuck = enlist(feedbacks, 2, 0.5);
    decoy->account.generation = 100;
    stuck->account = (struct account){.executions = 10000, .dry = 10000};
    assert_true(feedback_weight(decoy) > 1000 * feedback_weight(stuck));
    feedbacks_reweigh(feedbacks);
    int turns = 0;
    for (int i = 0; i < 20000; i++) {
        struct feedback *next = feedbacks_next(feedbacks, FEEDBACKS_ANY);
        turns += next == stuck;
        feedbacks_charge(feedbacks, next, NS_PER_MS);
    }
    assert_in_range(turns, 1000, 5000);
    feedbacks_free(feedbacks);
}

TEST(a_full_feedbacks_drops_the_untried_first) {
    struct feedbacks *feedbacks = feedbacks_new(1 << 20);
    uint64_t variable = 1;
    struct feedback *tried = enlist(feedbacks, variable, 0.001);
    tried->account.executions = 1;
    while (enlist(feedbacks, ++variable, 1))
        continue;
    assert_int_equal(feedbacks_count(feedbacks), FEEDBACKS_LIMIT);
    feedbacks_make_room(feedbacks, 10);
    assert_ptr_equal(feedbacks_find(feedbacks, tried->id), tried);
    assert_non_null(enlist(feedbacks, variable, 1));
    feedbacks_free(feedbacks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_get_nearly_all_until_they_stall),
        cmocka_unit_test(a_trickle_of_edges_leaves_state_time_in_a_large_program_only),
        cmocka_unit_test(edges_keep_a_floor_when_state_pays),
        cmocka_unit_test(grafts_get_time_in_a_large_program_until_they_have_been_tried),
        cmocka_unit_test(real_state_outweighs_its_imitations),
        cmocka_unit_test(epochs_start_short_grow_and_outlast_their_cost),
        cmocka_unit_test(a_plan_lasts_longer_while_state_gets_little_time),
        cmocka_unit_test(turns_follow_weights),
        cmocka_unit_test(a_lasting_decoy_leaves_time_to_a_likely_feedback),
        cmocka_unit_test(a_full_feedbacks_drops_the_untried_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
