#include <math.h>

#include "tests/unit/traces.h"

/* Plays "size: value value@line ...; size: ...". Lines are 10, 20, 30 or 40. */
static void play_text(const char *text) {
    model_reset(NULL);
    uint32_t v = declare(VARIABLE_LOCAL, 1);
    for (uint32_t line = 10; line <= 40; line += 10)
        site(v, SITE_OTHER, line);
    for (char *at = (char *)text; *at; at += *at == ';') {
        long size = strtol(at, &at, 10);
        for (at++; *at == ' ';) {
            int64_t value = strtoll(at, &at, 10);
            store(*at == '@' ? strtol(at + 1, &at, 10) / 10 - 1 : 0, value);
        }
        end_run(size);
    }
}

static enum label label_of(const char *text, enum rules rules) {
    play_text(text);
    return verdicts(rules, NULL)->label;
}

TEST(published_vectors) {
    static const struct {
        const char *traces;
        double features[8];
        enum label label;
    } vectors[] = {
        {"4: 0 1 2 3; 9: 0 1 2 3 0 1 2 3", {4, 1, 1, 0, 0, 1, 1, 1}, LABEL_STATIC_COUNTER},
        {"2: 0 1 2; 4: 0 1 2 3 4; 6: 0 1 2 3 4 5 6",
         {7, 1, 1, 1, 2.6667, 0.7143, 1, 1},
         LABEL_DYNAMIC_COUNTER},
        {"5: 9 7 7 4 0; 5: 3 2 1 9 5 2; 8: 6",
         {9, 1, -0.9820, -1, 2, 0.3704, 1, 0.9091},
         LABEL_DYNAMIC_COUNTER},
        {"2: 3 1; 4: 2 5 1 4; 6: 5 2 2 4 1 3",
         {5, 1, 1, 0.8660, 0.8889, 0.7333, 0.2, 0},
         LABEL_ENUM},
        {"1: 2@20; 3: 3@30 1@10 2@20; 5: 1@10 3@30 3@30 2@20 1@10",
         {3, 3, 1, 0.8660, 0.2222, 0.7778, 0.3333, 0},
         LABEL_ENUM},
        {"1: 2@20; 3: 3@30 1@10 2@20; 5: 1@40 3@30 3@30 2@20 1@10",
         {3, 4, 1, 0.8660, 0.2222, 0.7778, 0.3333, 0},
         LABEL_SIZE_CORRELATED},
        {"10: 8; 20: 19; 40: 35", {3, 1, 0, 0.9965, 122.8889, 0.3333, 0, 0}, LABEL_SIZE_CORRELATED},
        {"6: 0 1 2 3 2 1 0; 6: 0 1 0 1 2 1 0",
         {4, 1, 0, 0, 0.25, 0.875, 0.2, 0.7143},
         LABEL_UNKNOWN},
        {"3: 0 7; 5: 0", {2, 1, -1, -1, 12.25, 0.75, 1, 0}, LABEL_CONSTANT},
        {"3: 0 1; 5: 1", {2, 1, -1, 0, 0, 0.75, 1, 0}, LABEL_BOOLEAN},
    };
    for (size_t i = 0; i < ARRAY_LEN(vectors); i++) {
        assert_int_equal(label_of(vectors[i].traces, RULES_PAPER), vectors[i].label);
        const struct features *f = &model.verdicts->features;
        const double got[] = {f->nuniq, f->nmod,  f->tmisc, f->mvisc,
                              f->mvv,   f->avscr, f->c,     f->lsp};
        for (size_t j = 0; j < ARRAY_LEN(got); j++)
            assert_float_equal(got[j], vectors[i].features[j], 1e-4);
    }
}

TEST(segments_do_not_share_their_turning_point) {
    label_of("1: 0 1 2 2 3 2 1 0 5", RULES_PAPER);
    assert_float_equal(model.verdicts->features.seglen, 3.5, 1e-6);
    label_of("1: 1 2 1 2 1", RULES_PAPER);
    assert_float_equal(model.verdicts->features.seglen, 2, 1e-6);
    assert_float_equal(model.verdicts->features.c, 1, 1e-6);
}

TEST(thresholds_are_inclusive) {
    assert_int_equal(label_of("1: 1 2 3 4 5 6 7 7 7 7", RULES_PAPER), LABEL_STATIC_COUNTER);
    assert_int_equal(label_of("1: 1 2 3 4 5 6 6 6 6 6", RULES_PAPER), LABEL_UNKNOWN);
    assert_int_equal(label_of("1: 5; 2: 5 2 5; 3: 5 2", RULES_PAPER), LABEL_ENUM); /* r = 0.5 */
}

TEST(zero_and_minus_one_is_no_constant) {
    assert_int_equal(label_of("3: 0 -1; 5: 0", RULES_PAPER), LABEL_UNKNOWN);
}

TEST(values_come_sorted_and_extremes_do_not_overflow) {
    label_of("1: 9223372036854775807 -9223372036854775808 3 3", RULES_DEFAULT);
    assert_int_equal(model.verdicts->value_count, 3);
    assert_memory_equal(model.verdicts->values, ((int64_t[]){INT64_MIN, 3, INT64_MAX}), 24);
}

TEST(states_named_by_their_stores_are_enums_even_when_they_count) {
    const char *handshake = "9: 1@10 2@20 3@30 1@40 2@20 3@30; 9: 1@10 2@20";
    assert_int_equal(label_of(handshake, RULES_PAPER), LABEL_DYNAMIC_COUNTER);
    assert_int_equal(label_of(handshake, RULES_DEFAULT), LABEL_ENUM);
}

TEST(a_declared_type_or_a_switch_makes_an_enum) {
    assert_int_equal(label_of("1: 0 1 2 3; 1: 0 1 2", RULES_DEFAULT), LABEL_DYNAMIC_COUNTER);
    model.variables[0].switched_on = true;
    assert_int_equal(verdicts(RULES_DEFAULT, NULL)->label, LABEL_ENUM);
    assert_int_equal(label_of("1: 0 7", RULES_DEFAULT), LABEL_CONSTANT);
    model.variables[0].enumerator_count = 9;
    assert_int_equal(verdicts(RULES_DEFAULT, NULL)->label, LABEL_ENUM);
}

TEST(inputs_of_one_size_can_have_enums) {
    const char *traces = "6: 3 9 1 7 3 20; 6: 9 9 1 20 3 7";
    assert_int_equal(label_of(traces, RULES_PAPER), LABEL_UNKNOWN);
    assert_int_equal(label_of(traces, RULES_DEFAULT), LABEL_ENUM);
}

enum { DEPTH, FLAGS, BYTE, CHECKSUM, LONG_LOOP };

static void mixed_program(int size) {
    int64_t depth = 0, flags = 0, checksum = 0;
    for (int i = 0; i < size; i++) {
        int64_t byte = store(BYTE, roll(256));
        depth = store(DEPTH, depth + (byte & 1 || !depth ? 1 : -1));
        flags = store(FLAGS, flags ^ 1 << byte % 5);
        checksum = store(CHECKSUM, (checksum * 31 + byte) & UINT32_MAX);
    }
    for (int i = 0; i < 1000; i++)
        store(LONG_LOOP, i);
}

TEST(walkers_flags_and_data_get_labels_of_their_own) {
    for (int v = DEPTH; v <= LONG_LOOP; v++)
        site(declare(VARIABLE_LOCAL, 1), SITE_OTHER, v);
    play(mixed_program);
    const enum label ours[] = {LABEL_WALKER, LABEL_FLAGS, LABEL_DATA, LABEL_DATA,
                               LABEL_STATIC_COUNTER};
    for (int v = DEPTH; v <= LONG_LOOP; v++) {
        assert_int_equal(verdicts(RULES_DEFAULT, NULL)[v].label, ours[v]);
        assert_int_equal(verdicts(RULES_PAPER, NULL)[v].label,
                         v == LONG_LOOP ? ours[v] : LABEL_ENUM);
    }
    assert_int_equal(model.verdicts[CHECKSUM].features.nuniq, 257);
    assert_int_equal(model.verdicts[CHECKSUM].value_count, 256);
}

TEST(unstable_variables_are_those_that_differ) {
    for (int v = 0; v < 4; v++)
        site(declare(VARIABLE_LOCAL, 1), SITE_OTHER, v);
    const struct sp_trace_event first[] = {{0, 11, 5}, {1, 0, 1}, {1, 0, 2}, {2, 0, 0}, {99, 0, 1}};
    const struct sp_trace_event second[] = {{1, 0, 2}, {0, 22, 5}, {1, 0, 1}};
    bool unstable[] = {false, false, false, true};
    traces_find_unstable(&model.catalog, &(struct trace){first, 5, 1},
                         &(struct trace){second, 3, 1}, unstable);
    assert_memory_equal(unstable, ((bool[]){false, true, true, true}), sizeof unstable);
    store(1, 7);
    end_run(1);
    assert_int_equal(verdicts(RULES_DEFAULT, unstable)[1].label, LABEL_UNSTABLE);
    assert_int_equal(verdicts(RULES_PAPER, unstable)[1].label, LABEL_CONSTANT);
}

TEST(foreign_sites_are_ignored) {
    site(declare(VARIABLE_LOCAL, 1), SITE_OTHER, 1);
    model.sites[model.catalog.site_count++].variable = NO_VARIABLE;
    store(1, 5);
    store(UINT32_MAX, 5);
    end_run(1);
    assert_int_equal(verdicts(RULES_DEFAULT, NULL)->label, LABEL_UNSEEN);
}

TEST(memory_runs_out_gracefully) {
    for (size_t limit = 0; limit < 1 << 20; limit = 3 * limit + 5) {
        model_reset(NULL);
        model.memory_limit = limit;
        for (int v = 0; v < 2000; v++)
            site(declare(VARIABLE_GLOBAL, 1), SITE_OTHER, v);
        for (int run = 0; run < 20; run++) {
            for (int event = 0; event < 20000; event++)
                store(event % 2000, roll(INT32_MAX));
            end_run(run);
        }
        verdicts(RULES_DEFAULT, NULL);
        size_t value_bytes = 0;
        for (int v = 0; v < 2000; v++)
            value_bytes += model.verdicts[v].value_count * 2 * sizeof(int64_t);
        assert_true(value_bytes <= limit);
        assert_int_equal(model.verdicts[1999].label, LABEL_UNSEEN);
        assert_true(limit < 4096 || model.verdicts[0].features.traces == 20);
    }
}

TEST(the_liveliest_trace_of_a_variable_is_remembered) {
    play_text("1: 5; 1:; 3: 1 2 3; 9: 7 7 7 7 8; 3: 3 2 1");
    struct occurrence seen = summaries_occurrence(model.summaries, 0);
    assert_int_equal(seen.traces, 4);
    assert_int_equal(seen.liveliest, 2);
}

static void assert_transition(uint32_t index, bool is_start, int64_t from, int64_t to,
                              uint32_t count) {
    const struct transition *one = &summaries_transitions(model.summaries, 0)->items[index];
    assert_true(one->is_start == is_start && one->from == from && one->to == to);
    assert_int_equal(one->count, count);
}

TEST(transitions_are_those_of_one_object_in_one_run) {
    uint32_t at = site(declare(VARIABLE_FIELD, 1), SITE_OTHER, 1);
    for (int run = 0; run < 2; run++) {
        store_in(100, at, 1);
        store_in(200, at, 5);
        store_in(100, at, 2);
        store_in(100, at, 2);
        store_in(200, at, 6);
        end_run(1);
    }
    assert_int_equal(summaries_transitions(model.summaries, 0)->count, 4);
    assert_transition(0, true, 0, 1, 2);
    assert_transition(1, true, 0, 5, 2);
    assert_transition(2, false, 1, 2, 2);
    assert_transition(3, false, 5, 6, 2);
}

TEST(no_transition_is_made_up_where_stores_may_be_missing) {
    uint32_t at = site(declare(VARIABLE_FIELD, 1), SITE_OTHER, 1);
    for (int value = 1; value <= 2; value++)
        for (uint32_t object = 1; object <= 20; object++)
            store_in(object, at, value);
    end_run(1);
    for (int i = 0; i < SP_TRACE_EVENTS_PER_SITE; i++)
        store(at, 1);
    store(at, 9);
    end_run(1);
    assert_int_equal(summaries_transitions(model.summaries, 0)->count, 2);
    assert_transition(0, true, 0, 1, 9);
    assert_transition(1, false, 1, 2, 7);
}

TEST(a_counter_has_no_transitions) {
    uint32_t at = site(declare(VARIABLE_GLOBAL, 1), SITE_STEP, 1);
    for (int i = 0; i < 100; i++)
        store(at, i);
    end_run(1);
    assert_int_equal(summaries_transitions(model.summaries, 0)->count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MODEL_TEST(published_vectors),
        MODEL_TEST(segments_do_not_share_their_turning_point),
        MODEL_TEST(thresholds_are_inclusive),
        MODEL_TEST(zero_and_minus_one_is_no_constant),
        MODEL_TEST(values_come_sorted_and_extremes_do_not_overflow),
        MODEL_TEST(states_named_by_their_stores_are_enums_even_when_they_count),
        MODEL_TEST(a_declared_type_or_a_switch_makes_an_enum),
        MODEL_TEST(inputs_of_one_size_can_have_enums),
        MODEL_TEST(walkers_flags_and_data_get_labels_of_their_own),
        MODEL_TEST(unstable_variables_are_those_that_differ),
        MODEL_TEST(the_liveliest_trace_of_a_variable_is_remembered),
        MODEL_TEST(transitions_are_those_of_one_object_in_one_run),
        MODEL_TEST(no_transition_is_made_up_where_stores_may_be_missing),
        MODEL_TEST(a_counter_has_no_transitions),
        MODEL_TEST(foreign_sites_are_ignored),
        MODEL_TEST(memory_runs_out_gracefully),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
