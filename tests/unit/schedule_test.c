/* The estimator, a feedback's account and the epochs, each by itself. */
#include "sp_base/alloc.h"
#include "sp_base/monotonic.h"
#include "sp_engine/schedule/account.h"
#include "sp_engine/schedule/epochs.h"
#include "tests/unit/unit.h"

enum { EDGES, STATE };

struct rivals {
    struct arm arms[2];
    uint64_t now_ns;
};

static struct rivals a_minute_in(void) {
    return (struct rivals){{[EDGES] = {.belief = 0.2}, [STATE] = {.belief = 0.8}},
                           60 * NS_PER_SECOND};
}

/* The percentage of the time that goes to state while the run doubles in age. Each turn of `finder`
 * raises the coverage by the part `growth`. */
static int state_percent(struct rivals *rivals, size_t finder, double growth) {
    const int turns = 10000;
    uint64_t turn_ns = rivals->now_ns / turns;
    int to_state = 0;
    for (int i = 0; i < turns; i++) {
        size_t next = arms_pick(rivals->arms, 2, rivals->now_ns, turn_ns);
        rivals->now_ns += turn_ns;
        arm_charge(&rivals->arms[next],
                   (struct outcome){.ns = turn_ns, .growth = next == finder ? growth : 0},
                   rivals->now_ns);
        to_state += next == STATE;
    }
    return 100 * to_state / turns;
}

TEST(without_finds_time_follows_belief) {
    struct rivals rivals = a_minute_in();
    assert_in_range(state_percent(&rivals, EDGES, 0), 70, 85);
    double share = arm_share(&rivals.arms[STATE], rivals.now_ns);
    assert_true(share > 0.6 && share < 0.85);
}

TEST(edges_get_nearly_all_until_they_stall) {
    struct rivals rivals = a_minute_in();
    assert_in_range(state_percent(&rivals, EDGES, 1e-4), 0, 10);
    for (int i = 0; i < 4; i++)
        state_percent(&rivals, EDGES, 0);
    assert_in_range(state_percent(&rivals, EDGES, 0), 60, 90);
}

TEST(a_trickle_of_edges_leaves_state_time_in_a_large_program_only) {
    const double edges_per_turn = 0.02;
    struct rivals small = a_minute_in(), large = a_minute_in();
    assert_in_range(state_percent(&small, EDGES, edges_per_turn / 200), 0, 10);
    assert_in_range(state_percent(&large, EDGES, edges_per_turn / 50000), 40, 85);
}

TEST(edges_keep_some_time_when_state_pays) {
    struct rivals rivals = a_minute_in();
    assert_in_range(state_percent(&rivals, STATE, 2e-6), 82, 98);
}

TEST(an_arm_without_belief_never_runs_whatever_it_was_paid) {
    struct arm arms[2] = {{.belief = 0}, {.belief = 1e-12}};
    arm_charge(&arms[0], (struct outcome){.ns = 1, .growth = 1}, NS_PER_SECOND);
    assert_int_equal(arms_pick(arms, 2, NS_PER_SECOND, NS_PER_MS), 1);
    arms[1].belief = 0;
    assert_int_equal(arms_pick(arms, 2, NS_PER_SECOND, NS_PER_MS), 2);
}

static struct account after_turns(uint32_t advances, uint32_t step_bytes) {
    struct account account = {0};
    for (uint32_t turn = 1; turn <= 1000; turn++)
        account_charge(&account, (struct outcome){.ns = NS_PER_MS, .runs = 100},
                       (struct harvest){advances, turn, advances, advances * step_bytes, false});
    return account;
}

TEST(real_state_outweighs_its_imitations) {
    struct account real = after_turns(1, 2), trivial = after_turns(0, 0);
    struct account noise = after_turns(90, 2), length = after_turns(1, 400);
    const struct account *imitations[] = {&trivial, &noise, &length};
    for (size_t i = 0; i < ARRAY_LEN(imitations); i++) {
        double vigour = account_vigour(imitations[i]);
        assert_true(vigour > 0 && vigour < account_vigour(&real) / 2);
    }
    assert_true(account_is_saturated(&trivial) && !account_is_saturated(&real));
    assert_true(account_is_noisy(&noise) && !account_is_noisy(&real));
}

TEST(an_untried_feedback_has_the_benefit_of_the_doubt) {
    struct account untried = {0};
    assert_true(account_vigour(&untried) > 0.5);
    assert_false(account_is_saturated(&untried) || account_is_noisy(&untried));
}

TEST(a_dry_feedback_revives_when_it_grows_here_or_at_a_peer) {
    struct account here = after_turns(0, 0), follower = here, peer = after_turns(1, 2);
    double dry = account_vigour(&here);
    account_charge(&here, (struct outcome){.runs = 1000}, (struct harvest){.advances = 5});
    account_follow(&follower, &peer);
    assert_true(account_vigour(&here) > 2 * dry && account_vigour(&follower) > 2 * dry);
}

TEST(epochs_start_short_grow_and_outlast_their_cost) {
    struct epochs epochs = epochs_start(0, false, 0);
    assert_in_range(epochs.end_ns, 1, NS_PER_SECOND);
    uint64_t last = 0;
    for (int i = 0; i < 10; i++) {
        epochs_advance(&epochs, 0, 0);
        assert_in_range(epochs.end_ns, last + 1, i ? UINT64_MAX : 2 * NS_PER_SECOND);
        assert_in_range(epochs_trace_budget(&epochs), 1, epochs.end_ns / 10);
        last = epochs.end_ns;
    }
    epochs_advance(&epochs, 0, 100 * NS_PER_SECOND);
    assert_true(epochs.end_ns > 2000 * NS_PER_SECOND);
}

TEST(a_fixed_epoch_keeps_its_length_and_a_resumed_run_plans_at_once) {
    struct epochs fixed = epochs_start(10 * NS_PER_SECOND, true, 5);
    assert_int_equal(fixed.end_ns, 5);
    for (int i = 0; i < 3; i++) {
        epochs_advance(&fixed, 0, NS_PER_SECOND);
        assert_int_equal(fixed.end_ns, 10 * NS_PER_SECOND);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_finds_time_follows_belief),
        cmocka_unit_test(edges_get_nearly_all_until_they_stall),
        cmocka_unit_test(a_trickle_of_edges_leaves_state_time_in_a_large_program_only),
        cmocka_unit_test(edges_keep_some_time_when_state_pays),
        cmocka_unit_test(an_arm_without_belief_never_runs_whatever_it_was_paid),
        cmocka_unit_test(real_state_outweighs_its_imitations),
        cmocka_unit_test(an_untried_feedback_has_the_benefit_of_the_doubt),
        cmocka_unit_test(a_dry_feedback_revives_when_it_grows_here_or_at_a_peer),
        cmocka_unit_test(epochs_start_short_grow_and_outlast_their_cost),
        cmocka_unit_test(a_fixed_epoch_keeps_its_length_and_a_resumed_run_plans_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
