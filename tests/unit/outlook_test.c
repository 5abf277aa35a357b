#include "sp_base/alloc.h"
#include "sp_engine/output/status_sum.h"
#include "sp_report/outlook.h"
#include "tests/unit/unit.h"

#include <string.h>

#define MINUTES(count) ((count)*UINT64_C(60000))
#define BLOCKERS ": see afl-sp-report --blockers out"

static const struct options options = {.output.dir = "out"};

/* An hour's campaign, whose last new edge came in its second minute. */
static const struct status stalled = {.totals = {.run_ms = MINUTES(60),
                                                 .executions = 500000,
                                                 .found = 30,
                                                 .edge_record.set_ms = MINUTES(1)},
                                      .session_executions = 500000,
                                      .target = {.native = true, .edge_count = 100},
                                      .edges_found = 40,
                                      .favoured = 9};

static void expect(const struct status *status, const char *wanted) {
    char *line = outlook_line(&options, status, 77);
    assert_string_equal(line, wanted);
    assert_true(strlen(line) <= 77);
    free(line);
}

TEST(lately_is_a_part_of_the_whole_campaign) {
    struct status status = stalled;
    status.totals.edge_record.set_ms = MINUTES(40);
    expect(&status, "Still finding new edges, the last 20m00s ago: run longer");
    status.totals.run_ms = MINUTES(25);
    status.totals.edge_record.set_ms = MINUTES(5);
    expect(&status, "No new edge for 20m00s" BLOCKERS);
}

TEST(hit_counts_and_states_are_not_edges) {
    struct status status = stalled;
    status.totals.last_count_ms = MINUTES(59);
    status.feedbacks[status.feedback_count++] =
        (struct feedback_status){"set(sum)", "noisy", .share = 0.3};
    expect(&status, "New hit counts, but no new edge for 59m00s" BLOCKERS);
    status.feedbacks[0].status = "live";
    expect(&status, "New states, but no new edge for 59m00s" BLOCKERS);
    status.totals.edge_record.set_ms = MINUTES(20);
    expect(&status, "New states, but no new edge for 40m00s: run longer");
    status = stalled;
    status.totals.last_state_ms = MINUTES(59);
    expect(&status, "New states, but no new edge for 59m00s: run longer");
}

TEST(the_step_is_one_that_can_be_taken) {
    struct status status = stalled;
    status.saved_crashes = 1;
    expect(&status, "No new edge for 59m00s" BLOCKERS);
    status.target.native = false;
    expect(&status, "No new edge for 59m00s: add seeds or a dictionary");
    status.edges_found = 100;
    expect(&status, "Every edge has been reached: stop, or let the harness call more code");
    status.total_crashes = 1;
    expect(&status, "Every edge has been reached: look at the crashes");
}

TEST(a_slow_target_needs_runs_as_well_as_time) {
    struct status status = stalled;
    status.totals.executions = 900;
    expect(&status, "Too early to tell whether it has stalled: run longer");
}

TEST(a_path_is_quoted_or_gives_way) {
    const struct options spaced = {.output.dir = "my results"};
    char *wide = outlook_line(&spaced, &stalled, 77), *narrow = outlook_line(&spaced, &stalled, 60);
    assert_non_null(strstr(wide, "--blockers 'my results'"));
    assert_non_null(strstr(narrow, "--blockers OUT"));
    free(wide);
    free(narrow);
}

TEST(edges_that_are_found_again_set_no_record) {
    const struct edge_record earlier = {.edges = 50, .edge_count = 100, .set_ms = 7};
    struct edge_record same = earlier, rebuilt = earlier;
    edge_record_update(&same, 20, 100, 1000);
    edge_record_update(&same, 50, 100, 2000);
    edge_record_update(&rebuilt, 70, 120, 1000);
    assert_int_equal(same.set_ms, 7);
    assert_int_equal(rebuilt.set_ms, 7);
    edge_record_update(&same, 51, 100, 3000);
    edge_record_update(&rebuilt, 71, 130, 3000);
    assert_int_equal(same.set_ms, 3000);
    assert_int_equal(rebuilt.set_ms, 3000);
}

TEST(an_instance_that_joined_late_finds_for_all) {
    struct status sum = {0}, newcomer = stalled;
    newcomer.totals.run_ms = MINUTES(3);
    status_add(&sum, &newcomer);
    status_add(&sum, &stalled);
    expect(&sum, "Still finding new edges, the last 2m00s ago: run longer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lately_is_a_part_of_the_whole_campaign),
        cmocka_unit_test(hit_counts_and_states_are_not_edges),
        cmocka_unit_test(the_step_is_one_that_can_be_taken),
        cmocka_unit_test(a_slow_target_needs_runs_as_well_as_time),
        cmocka_unit_test(a_path_is_quoted_or_gives_way),
        cmocka_unit_test(edges_that_are_found_again_set_no_record),
        cmocka_unit_test(an_instance_that_joined_late_finds_for_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
