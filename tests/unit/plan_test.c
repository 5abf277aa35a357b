#include "sp_abi/plan.h"
#include "tests/unit/unit.h"

struct store {
    uint32_t variable;
    int64_t value;
    const void *object;
};

/* The last cell of a run; its key is 0 if there was none. */
static struct sp_cell last_cell(struct sp_plan plan, const struct store *stores, size_t count) {
    struct sp_watch watch;
    struct sp_cell last = {0}, cell;
    sp_watch_begin(&watch);
    for (size_t i = 0; i < count; i++)
        if (sp_watch_store(&watch, &plan, stores[i].variable, stores[i].value, stores[i].object,
                           &cell))
            last = cell;
    return sp_watch_finish(&watch, &plan, &cell) ? cell : last;
}
#define LAST(plan, ...)                                                                            \
    last_cell(plan, (struct store[]){__VA_ARGS__},                                                 \
              sizeof((struct store[]){__VA_ARGS__}) / sizeof(struct store))
#define A(number)                                                                                  \
    { .variable = 0, .value = (number) }
#define B(number)                                                                                  \
    { .variable = 1, .value = (number) }

TEST(a_tuple_fires_on_either_variable_with_the_others_last_value) {
    struct sp_plan pair = {.kind = SP_PLAN_TUPLE, .variable_count = 2};
    assert_int_equal(LAST(pair, A(1), B(2)).key, LAST(pair, B(9), B(2), A(1)).key);
    assert_int_not_equal(LAST(pair, A(1), B(2)).key, LAST(pair, A(2), B(1)).key);
    assert_int_not_equal(LAST(pair, A(0)).key, 0);
    pair.shift[0] = 4;
    assert_int_equal(LAST(pair, A(16), B(2)).key, LAST(pair, A(31), B(2)).key);
}

TEST(fields_of_two_objects_do_not_pair) {
    struct sp_plan pair = {.kind = SP_PLAN_TUPLE, .variable_count = 2, .object_mask = 3};
    const char player = 0, enemy = 0;
    struct sp_cell cell = LAST(pair, {1, 5, &player}, {1, 70, &enemy}, {0, 4, &player});
    assert_true(cell.at[0] == 4 && cell.at[1] == 5);
    assert_int_equal(LAST(pair, {0, 1, &enemy}, {0, 4, &player}).key,
                     LAST(pair, {0, 4, &player}).key);
    pair.key_objects = 1;
    assert_int_not_equal(LAST(pair, {0, 1, &enemy}, {0, 4, &player}).key,
                         LAST(pair, {0, 4, &player}).key);
}

TEST(extremes_respect_sign_and_direction) {
    struct sp_plan plan = {.kind = SP_PLAN_EXTREME, .variable_count = 2, .is_signed = 1};
    assert_true(LAST(plan, A(-1)).value < LAST(plan, A(1)).value);
    assert_int_equal(LAST(plan, A(-1)).key, LAST(plan, A(1)).key);
    assert_int_not_equal(LAST(plan, A(1), B(1)).key, LAST(plan, A(1), B(2)).key);
    assert_int_equal(LAST(plan, B(1)).key, 0);
    plan.minimise = 1;
    assert_true(LAST(plan, A(-1)).value > LAST(plan, A(1)).value);
}

TEST(a_history_holds_its_depth_and_no_more) {
    struct sp_plan plan = {.kind = SP_PLAN_HISTORY, .variable_count = 1, .depth = 2};
    assert_int_equal(LAST(plan, A(9), A(1), A(2)).key, LAST(plan, A(1), A(2)).key);
    assert_int_not_equal(LAST(plan, A(1), A(2), A(2)).key, LAST(plan, A(1), A(2)).key);
    plan.collapse_repeats = 1;
    assert_int_equal(LAST(plan, A(1), A(2), A(2)).key, LAST(plan, A(1), A(2)).key);
}

TEST(refused_steps_leave_no_mark) {
    struct sp_plan plan = {.kind = SP_PLAN_ACCEPTED, .variable_count = 2, .depth = 4};
    assert_int_equal(LAST(plan, A(1), B(0), A(7), B(0), B(-5), A(8), A(2), B(0)).key,
                     LAST(plan, A(1), B(0), A(2), B(0)).key);
    assert_int_not_equal(LAST(plan, A(1), B(0), A(2), B(0)).key, LAST(plan, A(1), B(0)).key);
    assert_int_equal(LAST(plan, A(1), B(3)).key, 0);
}

TEST(success_can_be_any_value) {
    struct sp_plan plan = {
        .kind = SP_PLAN_ACCEPTED, .variable_count = 2, .depth = 4, .accepted = 250};
    assert_int_equal(LAST(plan, A(1), B(0)).key, 0);
    assert_int_not_equal(LAST(plan, A(1), B(250)).key, 0);
    assert_int_equal(LAST(plan, A(7), B(0), A(1), B(250)).key, LAST(plan, A(1), B(250)).key);
}

TEST(a_shared_history_tells_which_variable_moved_and_in_what_order) {
    struct sp_plan plan = {
        .kind = SP_PLAN_HISTORY, .variable_count = 2, .depth = 4, .collapse_repeats = 1};
    assert_int_not_equal(LAST(plan, A(1)).key, LAST(plan, B(1)).key);
    assert_int_not_equal(LAST(plan, A(1), B(2)).key, LAST(plan, B(2), A(1)).key);
    assert_int_not_equal(LAST(plan, A(1), B(1)).key, LAST(plan, A(1)).key);
    assert_int_equal(LAST(plan, B(9), A(1), B(2), A(3), B(4)).key,
                     LAST(plan, A(1), B(2), B(2), A(3), B(4)).key);
}

TEST(a_change_of_state_gives_the_cell_of_the_state_that_ended) {
    struct sp_plan plan = {.kind = SP_PLAN_EDGES, .variable_count = 2};
    struct sp_watch watch;
    struct sp_cell cell;
    sp_watch_begin(&watch);
    assert_true(sp_watch_store(&watch, &plan, 0, 5, NULL, &cell));
    assert_int_equal(cell.at[0], 0);
    assert_false(sp_watch_store(&watch, &plan, 0, 5, NULL, &cell));
    assert_true(sp_watch_store(&watch, &plan, 1, 7, NULL, &cell));
    assert_int_equal(cell.key, LAST(plan, A(9), A(5)).key);
    assert_true(sp_watch_finish(&watch, &plan, &cell));
    assert_true(cell.at[0] == 5 && cell.at[1] == 7);
    assert_int_not_equal(cell.key, LAST(plan, A(7), B(5)).key);
}

TEST(a_run_has_a_limited_number_of_changes_of_state) {
    struct sp_plan plan = {.kind = SP_PLAN_EDGES, .variable_count = 1};
    struct sp_watch watch;
    struct sp_cell cell;
    sp_watch_begin(&watch);
    int cells = 0;
    for (int value = 1; value < 3 * SP_STATE_CHANGE_LIMIT; value++)
        cells += sp_watch_store(&watch, &plan, 0, value, NULL, &cell);
    assert_int_equal(cells, SP_STATE_CHANGE_LIMIT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tuple_fires_on_either_variable_with_the_others_last_value),
        cmocka_unit_test(fields_of_two_objects_do_not_pair),
        cmocka_unit_test(extremes_respect_sign_and_direction),
        cmocka_unit_test(a_history_holds_its_depth_and_no_more),
        cmocka_unit_test(refused_steps_leave_no_mark),
        cmocka_unit_test(success_can_be_any_value),
        cmocka_unit_test(a_shared_history_tells_which_variable_moved_and_in_what_order),
        cmocka_unit_test(a_change_of_state_gives_the_cell_of_the_state_that_ended),
        cmocka_unit_test(a_run_has_a_limited_number_of_changes_of_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
