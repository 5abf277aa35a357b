/* The feedbacks that are proposed for a ranking, and what follows them once they saturate. */
#include "sp_engine/kinds/candidates.h"
#include "tests/unit/programs.h"

static struct candidates *offer;
static struct candidate *listed;
static size_t listed_count, listed_capacity;

static void list(struct candidate_list more) {
    listed = grow(listed, &listed_capacity, listed_count + more.count, sizeof *listed);
    for (size_t i = 0; i < more.count; i++) {
        assert_true(more.items[i].prior > 0 && more.items[i].prior <= 1);
        listed[listed_count++] = more.items[i];
    }
}

static void list_for(struct candidates_request request, const bool *unstable, const bool *allowed) {
    candidates_free(offer);
    profiles(request.rules, unstable, allowed);
    request.kinds = request.kinds ? request.kinds : ALL_FEEDBACK_KINDS;
    offer = candidates_new(model.ranking, &request);
    listed_count = 0;
    for (uint32_t v = 0; v < model.catalog.variable_count; v++)
        list(candidates_of(offer, v));
}

static void list_all(enum rules rules) {
    list_for((struct candidates_request){.rules = rules}, NULL, NULL);
}

static size_t list_wider(struct candidate saturated, size_t cell_count) {
    listed_count = 0;
    list(candidates_wider(offer, saturated, cell_count));
    return listed_count;
}

static unsigned members(const struct candidate *candidate) {
    unsigned set = 0;
    for (int i = 0; i < candidate->plan.variable_count; i++)
        set |= 1U << candidate->variables[i];
    return set;
}

/* The best of that kind over exactly that set of variables; its prior is 0 if there is none. */
static struct candidate best(enum kind_number kind, unsigned set) {
    struct candidate found = {0};
    for (size_t i = 0; i < listed_count; i++)
        if (listed[i].kind == kind && members(&listed[i]) == set && listed[i].prior > found.prior)
            found = listed[i];
    return found;
}

TEST(coordinates_lead_and_noise_trails) {
    play_walk(false);
    list_all(RULES_DEFAULT);
    double pair = best(FEEDBACK_RVCF, 1 << X | 1 << Y).prior;
    assert_true(best(FEEDBACK_RVMF, 1 << X | 1 << Y).prior > pair / 10);
    const int noise[] = {INDEX, BYTE};
    for (size_t i = 0; i < ARRAY_LEN(noise); i++)
        for (enum kind_number kind = 0; kind < FEEDBACK_KINDS; kind++) {
            double prior = best(kind, 1U << noise[i]).prior;
            assert_true(prior < pair / 10);
            assert_true(prior > 0 || (kind != FEEDBACK_SET && kind != FEEDBACK_MAX));
        }
    assert_true(best(FEEDBACK_SET, 1 << FIXED).prior == 0);
}

TEST(a_count_down_is_minimised_in_signed_order) {
    play_walk(false);
    list_all(RULES_DEFAULT);
    struct sp_plan plan = best(FEEDBACK_MAX, 1 << FUEL).plan;
    assert_true(plan.minimise && plan.is_signed);
}

TEST(published_pairs_need_equal_store_counts) {
    play_walk(false);
    list_all(RULES_PAPER);
    assert_true(best(FEEDBACK_RVCF, 1 << X | 1 << Y).prior == 0);
    model_reset(NULL);
    play_walk(true);
    unsigned pairs = 1 << FEEDBACK_RVCF | 1 << FEEDBACK_RVMF;
    list_for((struct candidates_request){RULES_PAPER, .kinds = pairs}, NULL, NULL);
    assert_int_equal(listed_count, 3);
    assert_true(best(FEEDBACK_RVCF, 1 << X | 1 << Y).prior > 0);
    model.sites[Y].line++;
    list_all(RULES_PAPER);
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
    list_all(RULES_PAPER);
    assert_int_equal(listed_count, 3);
    assert_int_equal(best(FEEDBACK_PERM, 1 << ENUM_5).plan.depth, 4);
    assert_true(best(FEEDBACK_MAX, 1 << SEGMENT_5).prior > 0);
    assert_true(best(FEEDBACK_MAX, 1 << SIZES_10).prior > 0);
    assert_int_equal(list_wider(listed[0], 10), 0);
}

TEST(unstable_and_excluded_variables_get_nothing) {
    play_walk(false);
    bool allowed[FIXED + 1], unstable[FIXED + 1] = {[X] = true};
    for (int v = 0; v <= FIXED; v++)
        allowed[v] = v != KEY;
    for (int random = 0; random < 2; random++) {
        list_for((struct candidates_request){.random = random}, unstable, allowed);
        assert_true(listed_count > 0);
        for (size_t i = listed_count; i-- > 0;)
            list(candidates_wider(offer, listed[i], 10));
        for (size_t i = 0; i < listed_count; i++)
            assert_false(members(&listed[i]) & (1 << X | 1 << KEY));
    }
}

TEST(a_saturated_pair_is_joined_with_a_key_never_seen_to_change) {
    play_walk(false);
    list_all(RULES_DEFAULT);
    struct candidate pair = best(FEEDBACK_RVCF, 1 << X | 1 << Y);
    list_wider(pair, 200);
    assert_true(best(FEEDBACK_SET, 1 << X | 1 << Y | 1 << KEY).prior > 0);
    assert_int_equal(list_wider(pair, 100000), 0);
}

TEST(commands_are_joined_with_their_status_and_deepen) {
    play_server(0);
    list_all(RULES_DEFAULT);
    struct candidate history = best(FEEDBACK_PERM, 1 << COMMAND | 1 << STATUS);
    assert_int_equal(history.plan.kind, SP_PLAN_ACCEPTED);
    assert_int_equal(history.variables[0], COMMAND);
    assert_int_equal(history.plan.accepted, 0);
    assert_true(history.prior > best(FEEDBACK_PERM, 1 << COMMAND).prior);
    assert_true(history.prior > 2 * best(FEEDBACK_PERM, 1 << COMMAND | 1 << PARITY).prior);
    assert_in_range(history.plan.depth, 1, 4);
    while (list_wider(history, 100)) {
        assert_in_range(listed[0].plan.depth, history.plan.depth + 1, SP_HISTORY_LIMIT);
        history = listed[0];
    }
    assert_int_equal(history.plan.depth, SP_HISTORY_LIMIT);
}

static void assert_named(struct candidate candidate, const char *a, const char *b,
                         const char *wanted) {
    char name[64] = "";
    FILE *out = must(fmemopen(name, sizeof name, "w"));
    kind_write_name(out, candidate.kind, &(struct spelling){&candidate.plan, .names = {a, b}});
    fclose(out);
    assert_string_equal(name, wanted);
}

TEST(a_history_of_commands_waits_for_the_status_of_success) {
    play_server(250);
    list_all(RULES_DEFAULT);
    struct candidate history = best(FEEDBACK_PERM, 1 << COMMAND | 1 << STATUS);
    history.plan.depth = 4;
    assert_named(history, "verb", "reply", "perm4(verb, reply == 250)");
}

TEST(two_machines_share_a_history) {
    play_protocol();
    list_all(RULES_DEFAULT);
    struct candidate shared = {0};
    for (size_t i = 0; i < listed_count; i++)
        if (listed[i].plan.kind == SP_PLAN_HISTORY && listed[i].plan.depth == 4 &&
            members(&listed[i]) == (1 << CONNECTION | 1 << STREAM))
            shared = listed[i];
    assert_true(shared.prior > best(FEEDBACK_PERM, 1 << CONNECTION).prior / 10);
    assert_named(shared, "a", "b", "perm4(a + b)");
}

TEST(a_machine_is_crossed_with_edges_and_then_with_a_second_machine) {
    play_protocol();
    list_all(RULES_DEFAULT);
    struct candidate crossed = best(FEEDBACK_STATE, 1 << CONNECTION);
    assert_int_equal(crossed.plan.kind, SP_PLAN_EDGES);
    assert_true(crossed.prior > 10 * best(FEEDBACK_STATE, 1 << HASH).prior);
    list_wider(crossed, 100);
    assert_int_equal(best(FEEDBACK_STATE, 1 << CONNECTION | 1 << STREAM).plan.kind, SP_PLAN_EDGES);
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
    list_all(RULES_DEFAULT);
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
        list_all(rules);
        assert_in_range(listed_count, MAX_VARIABLES, 50 * MAX_VARIABLES);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MODEL_TEST(coordinates_lead_and_noise_trails),
        MODEL_TEST(a_count_down_is_minimised_in_signed_order),
        MODEL_TEST(published_pairs_need_equal_store_counts),
        MODEL_TEST(published_filters),
        MODEL_TEST(unstable_and_excluded_variables_get_nothing),
        MODEL_TEST(a_saturated_pair_is_joined_with_a_key_never_seen_to_change),
        MODEL_TEST(commands_are_joined_with_their_status_and_deepen),
        MODEL_TEST(a_history_of_commands_waits_for_the_status_of_success),
        MODEL_TEST(two_machines_share_a_history),
        MODEL_TEST(a_machine_is_crossed_with_edges_and_then_with_a_second_machine),
        MODEL_TEST(objects_are_told_apart_and_wide_ranges_are_shifted),
        MODEL_TEST(candidates_stay_linear_in_one_huge_scope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
