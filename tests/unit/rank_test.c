/* Which variables are taken for state. The scores are tuned, so only their order is tested. */
#include "tests/unit/programs.h"

static const struct profile *ranked(void) {
    return profiles(RULES_DEFAULT, NULL, NULL);
}

TEST(coordinates_outscore_an_index_and_a_byte) {
    play_walk(false);
    const struct profile *all = ranked();
    for (int v = X; v <= Y; v++) {
        assert_string_equal(profile_role(&all[v]), "position");
        for (int noise = INDEX; noise <= BYTE; noise++)
            assert_true(all[noise].score > 0 && all[noise].score < all[v].score / 3);
    }
    assert_int_equal(all[X].partners[0].variable, Y);
    assert_string_equal(profile_role(&all[FIXED]), "none");
}

TEST(a_variable_that_nothing_reads_ranks_low) {
    play_walk(false);
    double read = ranked()[FUEL].score;
    model.variables[FUEL].decides = false;
    double unread = ranked()[FUEL].score;
    assert_true(unread > 0 && unread < read / 10);
}

TEST(machines_outrank_the_locals_of_a_hash_and_a_cursor) {
    play_protocol();
    const struct profile *all = ranked();
    assert_int_equal(all[CONNECTION].rank, 1);
    assert_int_equal(all[STREAM].rank, 2);
    assert_string_equal(profile_role(&all[CONNECTION]), "machine");
    for (int noise = HASH; noise <= CURSOR; noise++)
        assert_true(all[noise].score < all[CONNECTION].score / 5);
}

TEST(of_two_machines_the_one_that_more_code_tests_leads) {
    play_protocol();
    model.variables[STREAM].tests = 4 * model.variables[CONNECTION].tests;
    assert_int_equal(ranked()[STREAM].rank, 1);
    assert_int_equal(model.ranking->machines[0].variable, STREAM);
}

TEST(a_length_or_a_field_of_a_message_is_no_machine_however_often_it_is_tested) {
    play_protocol();
    model.variables[CONNECTION].sizes = true;
    assert_int_equal(ranked()[STREAM].rank, 1);
    model.variables[CONNECTION].sizes = false;
    model.variables[CONNECTION].constants = 0;
    model.variables[CONNECTION].tests = 200;
    assert_int_equal(ranked()[STREAM].rank, 1);
}

TEST(tests_that_no_input_has_reached_do_not_count) {
    play_protocol();
    model.variables[CONNECTION].unreached = 0.9;
    assert_int_equal(ranked()[STREAM].rank, 1);
}

enum { TAG, PHASE };

static void use_many_objects(int size) {
    for (uint32_t object = 1; object <= (uint32_t)size / 10 + 2; object++) {
        store_in(object, TAG, 0);
        store_in(object, TAG, 1 + roll(5));
        for (int step = 0; step < 4; step++)
            store_in(object, PHASE, roll(6));
    }
}

TEST(a_tag_that_each_object_gets_once_ranks_below_a_machine) {
    for (int v = TAG; v <= PHASE; v++) {
        site(declare(VARIABLE_FIELD, v), SITE_OTHER, 1);
        model.variables[v].switched_on = true;
        model.variables[v].tests = v == TAG ? 60 : 15;
        model.variables[v].constants = 12;
    }
    play(use_many_objects);
    const struct profile *all = ranked();
    assert_true(all[TAG].roles[ROLE_MACHINE] < all[PHASE].roles[ROLE_MACHINE] / 2);
}

static void fill_by_a_call(int size) {
    store(1, 0);
    store(0, size % 5);
}

TEST(values_that_a_call_leaves_are_not_one_for_each_store) {
    site(declare(VARIABLE_FIELD, 0), SITE_INDIRECT, 1);
    /* Stores that never run have left no value, however many there are. */
    for (int line = 2; line <= MAX_SITES_EACH; line++)
        site(0, SITE_CONSTANT, line);
    play(fill_by_a_call);
    assert_false(ranked()[0].traits.one_value_per_site);
}

static void read_past_the_end(int size) {
    for (int i = 0; i <= size + 2; i++)
        store(0, i);
}

static void move_twice_for_each_byte(int size) {
    read_past_the_end(2 * size);
}

TEST(a_cursor_that_tries_past_the_end_has_not_outrun_the_input) {
    site(declare(VARIABLE_FIELD, 0), SITE_STEP, 1);
    play(read_past_the_end);
    assert_false(ranked()[0].traits.outruns_input);
    play(move_twice_for_each_byte);
    assert_true(ranked()[0].traits.outruns_input);
}

/* Most are between 0 and 99, but one that is far larger ends some runs. */
static void parse_numbers(int size) {
    for (int i = 0; i < size; i++)
        store(0, roll(100));
    if (!roll(4))
        store(0, (int64_t)roll(1000) << 32);
}

static void drift(int size) {
    for (int i = 0, place = 0; i < size; i++)
        store(0, place += roll(100));
}

TEST(one_wild_value_does_not_make_the_other_steps_small) {
    site(declare(VARIABLE_LOCAL, 0), SITE_OTHER, 1);
    play(parse_numbers);
    assert_true(ranked()[0].traits.small_step_share < 0.9);
    model_reset(NULL);
    site(declare(VARIABLE_LOCAL, 0), SITE_OTHER, 1);
    play(drift);
    assert_true(ranked()[0].traits.small_step_share > 0.9);
}

enum { MODES, LEVEL };

static void switch_modes(int size) {
    int64_t modes = store(MODES, 0);
    for (int i = 0; i < size; i++) {
        modes = store(MODES, modes ^ 1 << roll(7));
        store(LEVEL, roll(128));
    }
}

TEST(a_word_of_modes_is_a_machine_however_many_values_it_has) {
    for (int v = MODES; v <= LEVEL; v++) {
        site(declare(VARIABLE_FIELD, v), v == MODES ? SITE_BITWISE : SITE_OTHER, 1);
        model.variables[v].tests = 30;
        model.variables[v].constants = 12;
    }
    play(switch_modes);
    const struct profile *all = ranked();
    assert_true(all[MODES].roles[ROLE_MACHINE] > MACHINE_SHARE / 2);
    assert_true(all[LEVEL].roles[ROLE_MACHINE] == 0);
}

TEST(ranks_count_from_one_by_falling_score) {
    play_walk(false);
    const struct profile *all = ranked();
    double total = 0;
    unsigned ranks = 0, scored = 0;
    for (int v = X; v <= FIXED; v++) {
        assert_int_equal(all[v].rank > 0, all[v].score > 0);
        total += all[v].score;
        scored += all[v].rank > 0;
        ranks |= 1U << all[v].rank;
        for (int other = X; other <= FIXED; other++)
            if (all[other].rank > all[v].rank && all[v].rank)
                assert_true(all[other].score <= all[v].score);
    }
    assert_int_equal(ranks >> 1, (1U << scored) - 1);
    assert_true(total > 0 && total < 1.1);
}

TEST(unstable_and_excluded_variables_have_no_score) {
    play_protocol();
    bool unstable[CURSOR + 1] = {[CONNECTION] = true}, allowed[CURSOR + 1];
    for (int v = 0; v <= CURSOR; v++)
        allowed[v] = v != STREAM;
    const struct profile *all = profiles(RULES_DEFAULT, unstable, allowed);
    assert_true(all[CONNECTION].score == 0 && all[STREAM].score == 0 && all[CURSOR].score > 0);
}

TEST(success_is_the_status_that_follows_more_work_whatever_its_value) {
    const int64_t successes[] = {0, 1, 250, -1};
    for (size_t i = 0; i < ARRAY_LEN(successes); i++) {
        model_reset(NULL);
        play_server(successes[i]);
        const struct profile *command = &ranked()[COMMAND];
        assert_string_equal(profile_role(command), "command");
        assert_int_equal(command->statuses[0].variable, STATUS);
        assert_int_equal(command->statuses[0].success, successes[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MODEL_TEST(coordinates_outscore_an_index_and_a_byte),
        MODEL_TEST(a_variable_that_nothing_reads_ranks_low),
        MODEL_TEST(machines_outrank_the_locals_of_a_hash_and_a_cursor),
        MODEL_TEST(of_two_machines_the_one_that_more_code_tests_leads),
        MODEL_TEST(a_length_or_a_field_of_a_message_is_no_machine_however_often_it_is_tested),
        MODEL_TEST(tests_that_no_input_has_reached_do_not_count),
        MODEL_TEST(a_tag_that_each_object_gets_once_ranks_below_a_machine),
        MODEL_TEST(values_that_a_call_leaves_are_not_one_for_each_store),
        MODEL_TEST(a_cursor_that_tries_past_the_end_has_not_outrun_the_input),
        MODEL_TEST(one_wild_value_does_not_make_the_other_steps_small),
        MODEL_TEST(a_word_of_modes_is_a_machine_however_many_values_it_has),
        MODEL_TEST(ranks_count_from_one_by_falling_score),
        MODEL_TEST(unstable_and_excluded_variables_have_no_score),
        MODEL_TEST(success_is_the_status_that_follows_more_work_whatever_its_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
