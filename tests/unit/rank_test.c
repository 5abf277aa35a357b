#include "tests/unit/traces.h"

static const struct candidate *ranked;
static size_t ranked_count;

static void rank_with(struct rank_request request, const bool *unstable) {
    ranking_free(model.ranking);
    request.kinds = request.kinds ? request.kinds : ALL_FEEDBACK_KINDS;
    model.ranking = ranking_new(model.summaries, verdicts(request.rules, unstable), &request);
    ranked_count = ranking_candidates(model.ranking, &ranked);
    for (size_t i = 0; i < ranked_count; i++)
        assert_true(ranked[i].prior > 0 && ranked[i].prior <= (i ? ranked[i - 1].prior : 1));
}

static void rank(enum rules rules) {
    rank_with((struct rank_request){.rules = rules}, NULL);
}

static unsigned members(const struct candidate *candidate) {
    unsigned set = 0;
    for (int i = 0; i < candidate->plan.variable_count; i++)
        set |= 1U << candidate->variables[i];
    return set;
}

/* The best of that kind over exactly that set of variables; its prior is 0 if there is none. */
static struct candidate best(enum feedback_kind kind, unsigned set) {
    for (size_t i = 0; i < ranked_count; i++)
        if (ranked[i].kind == kind && members(&ranked[i]) == set)
            return ranked[i];
    return (struct candidate){0};
}

/* Variables, which are also the numbers of their first sites. */
enum { X, Y, INDEX, BYTE, COPY, KEY, FUEL, FIXED };
static bool stores_both;

static void walk(int size) {
    int64_t at[2] = {0}, fuel = store(FUEL, 500);
    store(KEY, 0);
    store(FIXED, 3);
    for (int i = 0; i < size; i++) {
        store(INDEX, i);
        int64_t byte = store(BYTE, roll(256));
        at[byte & 1] += byte & 2 ? 1 : -1;
        if (!(byte & 1) || stores_both)
            store(COPY, store(X, at[X]));
        if (byte & 1 || stores_both)
            store(Y, at[Y]);
        if (byte < 20)
            fuel = store(FUEL, fuel - 1 - byte);
    }
}

static void play_walk(bool both) {
    stores_both = both;
    site(declare(VARIABLE_LOCAL, 1), SITE_STEP, 10);
    site(declare(VARIABLE_LOCAL, 1), SITE_STEP, 16);
    site(declare(VARIABLE_LOCAL, 1), SITE_STEP, 30);
    site(declare(VARIABLE_LOCAL, 1), SITE_OTHER, 40);
    site(declare(VARIABLE_PARAMETER, 2), SITE_ENTRY, 50);
    site(declare(VARIABLE_GLOBAL, 3), SITE_CONSTANT, 60);
    site(declare(VARIABLE_FIELD, 4), SITE_UPDATE, 70);
    site(declare(VARIABLE_LOCAL, 1), SITE_CONSTANT, 80);
    site(KEY, SITE_CONSTANT, 61);
    play(walk);
}

TEST(coordinates_lead_and_noise_trails) {
    play_walk(false);
    rank(RULES_DEFAULT);
    double pair = best(FEEDBACK_RVCF, 1 << X | 1 << Y).prior;
    assert_true(pair > 0.3);
    assert_true(best(FEEDBACK_RVMF, 1 << X | 1 << Y).prior > 0.1);
    const int noise[] = {INDEX, BYTE, COPY};
    for (size_t i = 0; i < ARRAY_LEN(noise); i++)
        for (enum feedback_kind kind = 0; kind < FEEDBACK_KINDS; kind++) {
            double prior = best(kind, 1U << noise[i]).prior;
            assert_true(prior < pair / 50);
            assert_true(prior > 0 || (kind != FEEDBACK_SET && kind != FEEDBACK_MAX));
        }
    assert_true(best(FEEDBACK_SET, 1 << FIXED).prior == 0);
}

TEST(a_variable_that_nothing_reads_ranks_low) {
    play_walk(false);
    rank(RULES_DEFAULT);
    double read = best(FEEDBACK_MAX, 1 << FUEL).prior;
    model.variables[FUEL].decides = false;
    rank(RULES_DEFAULT);
    double unread = best(FEEDBACK_MAX, 1 << FUEL).prior;
    assert_true(unread > 0 && unread < read / 10);
}

TEST(a_count_down_is_minimised_in_signed_order) {
    play_walk(false);
    rank(RULES_DEFAULT);
    struct sp_plan plan = best(FEEDBACK_MAX, 1 << FUEL).plan;
    assert_true(plan.minimise && plan.is_signed);
}

TEST(published_pairs_need_equal_store_counts) {
    play_walk(false);
    rank(RULES_PAPER);
    assert_true(best(FEEDBACK_RVCF, 1 << X | 1 << Y).prior == 0);
    model_reset(NULL);
    play_walk(true);
    rank_with((struct rank_request){RULES_PAPER, .kinds = 1 << FEEDBACK_RVCF | 1 << FEEDBACK_RVMF},
              NULL);
    assert_int_equal(ranked_count, 3);
    assert_true(best(FEEDBACK_RVCF, 1 << X | 1 << Y).prior > 0);
    model.sites[Y].line++;
    rank(RULES_PAPER);
    assert_true(best(FEEDBACK_RVCF, 1 << X | 1 << Y).prior == 0);
}

TEST(published_filters) {
    enum { ENUM_4, ENUM_5, SAME_ENUM_5, SEGMENT_4, SEGMENT_5, SIZES_9, SIZES_10, COUNT };
    for (int v = 0; v < COUNT; v++)
        site(declare(VARIABLE_LOCAL, v), SITE_OTHER, 1);
    for (int size = 20; size < 30; size++) {
        for (int i = 0; i < size; i++) {
            store(ENUM_4, roll(4));
            store(SAME_ENUM_5, store(ENUM_5, roll(5)));
        }
        for (int i = 0; i < 5; i++) {
            store(SEGMENT_4, size + MIN(i, 3));
            store(SEGMENT_5, size + i);
        }
        store(SIZES_9, MIN(size, 28));
        store(SIZES_10, size);
        end_run(size);
    }
    rank(RULES_PAPER);
    assert_int_equal(ranked_count, 3);
    assert_int_equal(best(FEEDBACK_PERM, 1 << ENUM_5).plan.depth, 4);
    assert_true(best(FEEDBACK_MAX, 1 << SEGMENT_5).prior > 0);
    assert_true(best(FEEDBACK_MAX, 1 << SIZES_10).prior > 0);
    struct candidate wider;
    assert_int_equal(ranking_widen(model.ranking, ranked, 10, &wider, 1), 0);
}

TEST(unstable_and_excluded_variables_get_nothing) {
    play_walk(false);
    bool allowed[FIXED + 1], unstable[FIXED + 1] = {[X] = true};
    for (int v = 0; v <= FIXED; v++)
        allowed[v] = v != KEY;
    for (int random = 0; random < 2; random++) {
        rank_with((struct rank_request){.allowed = allowed, .random = random}, unstable);
        assert_true(ranked_count > 0);
        for (size_t i = 0; i < ranked_count; i++) {
            struct candidate all[17] = {ranked[i]};
            size_t count = 1 + ranking_widen(model.ranking, &ranked[i], 10, all + 1, 16);
            for (size_t j = 0; j < count; j++)
                assert_false(members(&all[j]) & (1 << X | 1 << KEY));
        }
    }
}

TEST(a_saturated_pair_is_joined_with_a_key_never_seen_to_change) {
    play_walk(false);
    rank(RULES_DEFAULT);
    struct candidate pair = best(FEEDBACK_RVCF, 1 << X | 1 << Y), wider[4];
    ranked_count = ranking_widen(model.ranking, &pair, 200, wider, ARRAY_LEN(wider));
    ranked = wider;
    assert_true(best(FEEDBACK_SET, 1 << X | 1 << Y | 1 << KEY).prior > 0);
    assert_int_equal(ranking_widen(model.ranking, &pair, 100000, wider, ARRAY_LEN(wider)), 0);
}

enum { COMMAND, WORK, STATUS, PARITY };

static void serve(int size) {
    for (int i = 0; i < size / 10; i++) {
        store(COMMAND, 7 * roll(12));
        store(STATUS, 0);
        bool valid = roll(5) == 0;
        for (int step = 0; step < (valid ? 20 : 2); step++)
            store(WORK, roll(1000));
        store(STATUS, valid ? 0 : 0x100 + roll(3));
        store(PARITY, roll(2));
    }
}

TEST(commands_are_joined_with_their_status_and_deepen) {
    for (int v = COMMAND; v <= PARITY; v++)
        site(declare(VARIABLE_LOCAL, v), SITE_OTHER, 1);
    play(serve);
    rank(RULES_DEFAULT);
    struct candidate history = best(FEEDBACK_PERM, 1 << COMMAND | 1 << STATUS);
    assert_int_equal(history.plan.kind, SP_PLAN_ACCEPTED);
    assert_int_equal(history.variables[0], COMMAND);
    assert_int_equal(history.plan.accepted, 0);
    assert_true(history.prior > best(FEEDBACK_PERM, 1 << COMMAND).prior);
    assert_true(history.prior > 2 * best(FEEDBACK_PERM, 1 << COMMAND | 1 << PARITY).prior);
    const int depths[] = {2, 4, 6, 8, 12, 16};
    for (size_t i = 0; i < ARRAY_LEN(depths); i++) {
        assert_int_equal(history.plan.depth, depths[i]);
        struct candidate saturated = history;
        assert_int_equal(ranking_widen(model.ranking, &saturated, 100, &history, 1),
                         depths[i] < 16);
    }
}

static void move_two_objects(int size) {
    int64_t at[2][2] = {{0, 0}, {9000, 5000}};
    for (int i = 0; i < size; i++)
        for (int object = 0; object < 2; object++) {
            at[object][X] = store_in(1 + object, X, at[object][X] + roll(61) - 30);
            at[object][Y] = store_in(1 + object, Y, at[object][Y] + roll(41) - 20);
        }
}

TEST(objects_are_told_apart_and_wide_ranges_are_shifted) {
    site(declare(VARIABLE_FIELD, 1), SITE_UPDATE, 1);
    site(declare(VARIABLE_FIELD, 1), SITE_UPDATE, 2);
    play(move_two_objects);
    rank(RULES_DEFAULT);
    assert_int_equal(model.verdicts[X].label, LABEL_WALKER);
    struct sp_plan plan = best(FEEDBACK_RVCF, 1 << X | 1 << Y).plan;
    assert_int_equal(plan.object_mask, 3);
    assert_true(plan.key_objects && plan.shift[0] && plan.shift[1]);
}

TEST(candidates_stay_linear_in_one_huge_scope) {
    for (int v = 0; v < MAX_VARIABLES; v++)
        site(declare(VARIABLE_GLOBAL, 1), SITE_UPDATE, 1);
    model.memory_limit = 256 << 20;
    for (int run = 0; run < 6; run++) {
        for (int v = 0; v < MAX_VARIABLES; v++)
            store(v, roll(9));
        end_run(run);
    }
    for (enum rules rules = RULES_DEFAULT; rules <= RULES_PAPER; rules++) {
        rank(rules);
        assert_in_range(ranked_count, MAX_VARIABLES, 50 * MAX_VARIABLES);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MODEL_TEST(coordinates_lead_and_noise_trails),
        MODEL_TEST(a_variable_that_nothing_reads_ranks_low),
        MODEL_TEST(a_count_down_is_minimised_in_signed_order),
        MODEL_TEST(published_pairs_need_equal_store_counts),
        MODEL_TEST(published_filters),
        MODEL_TEST(unstable_and_excluded_variables_get_nothing),
        MODEL_TEST(a_saturated_pair_is_joined_with_a_key_never_seen_to_change),
        MODEL_TEST(commands_are_joined_with_their_status_and_deepen),
        MODEL_TEST(objects_are_told_apart_and_wide_ranges_are_shifted),
        MODEL_TEST(candidates_stay_linear_in_one_huge_scope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
