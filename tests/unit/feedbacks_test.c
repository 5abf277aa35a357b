/* The bounds on the number of feedbacks and on their memory, and their names. */
#include "sp_base/alloc.h"
#include "sp_engine/state/feedbacks.h"
#include "tests/unit/unit.h"

#include <string.h>

#define BEST_EVERY 100
#define MEMORY (1 << 20)

static struct feedback_identity numbered(uint64_t number) {
    return (struct feedback_identity){
        SP_CELL_PLANNED, FEEDBACK_MAX, {.kind = SP_PLAN_EXTREME, .variable_count = 1}, {number}};
}

static struct feedback *enlist(struct feedbacks *feedbacks, uint64_t number, double prior) {
    struct feedback_identity identity = numbered(number);
    struct feedback *feedback = feedbacks_add(feedbacks, &identity);
    if (feedback)
        feedback->prior = prior;
    return feedback;
}

static bool is_kept(const struct feedbacks *feedbacks, uint64_t number) {
    struct feedback_identity identity = numbered(number);
    return feedbacks_find(feedbacks, feedback_id(&identity));
}

/* As at the first plan after a resume, when every feedback is still stale. */
TEST(a_crowd_of_feedbacks_keeps_the_best_records) {
    struct feedbacks *feedbacks = feedbacks_new(MEMORY);
    const uint64_t count = FEEDBACKS_LIMIT - 10;
    for (uint64_t i = 0; i < count; i++)
        account_charge(&enlist(feedbacks, i, 0.1)->account, (struct outcome){.runs = 10000},
                       (struct harvest){.advances = i % BEST_EVERY ? 0 : 20});
    feedbacks_make_room(feedbacks);
    assert_int_equal(feedbacks_count(feedbacks), FEEDBACKS_LIMIT / 2);
    for (uint64_t i = 0; i < count; i += BEST_EVERY)
        assert_true(is_kept(feedbacks, i));
    feedbacks_free(feedbacks);
}

TEST(the_untried_are_dropped_first_and_annotations_never) {
    struct feedbacks *feedbacks = feedbacks_new(MEMORY);
    uint64_t number = 1;
    enlist(feedbacks, number, 0.001)->account.executions = 1;
    while (enlist(feedbacks, ++number, 100))
        continue;
    assert_int_equal(feedbacks_count(feedbacks), FEEDBACKS_LIMIT);
    feedbacks_make_room(feedbacks);
    assert_true(is_kept(feedbacks, 1));
    assert_string_equal(feedbacks_annotated(feedbacks, SP_CELL_MAX)->name, "IJON_MAX");
    assert_non_null(enlist(feedbacks, number, 1));
    feedbacks_free(feedbacks);
}

/* Each cell is new, and must be taken. */
static void offer(struct feedbacks *feedbacks, struct feedback *feedback, uint32_t cells,
                  size_t size) {
    static const uint8_t input[1000];
    if (!feedback->pool)
        feedback->pool = pool_new(feedbacks_pool_limit(feedbacks));
    for (uint32_t key = 1; key <= cells; key++) {
        struct sp_cell cell = {.key = key, .source = feedback->identity.source, .value = 1};
        struct pool_gain gain = pool_offer(feedback->pool, cell.source, &cell, 1,
                                           (struct bytes){input, size}, (struct lineage){0});
        assert_int_equal(gain.advanced, 1);
    }
}

static void fill(struct feedbacks *feedbacks, struct feedback *feedback, uint32_t cells) {
    offer(feedbacks, feedback, cells, 1000);
    feedbacks_count_memory(feedbacks, feedback);
}

TEST(a_full_pool_of_annotations_keeps_taking_cells) {
    struct feedbacks *feedbacks = feedbacks_new(MEMORY);
    for (int source = SP_CELL_MARK; source <= SP_CELL_MAX; source++) {
        struct feedback *feedback = feedbacks_annotated(feedbacks, source);
        fill(feedbacks, feedback, 5000);
        assert_in_range(pool_bytes(feedback->pool), 1, feedbacks_pool_limit(feedbacks));
        assert_int_equal(pool_bests(feedback->pool)[pool_recent(feedback->pool, 0)].key, 5000);
    }
    feedbacks_free(feedbacks);
}

TEST(memory_is_taken_from_the_least_believed_and_leaves_belief_alone) {
    struct feedbacks *feedbacks = feedbacks_new(MEMORY);
    struct feedback *likely = enlist(feedbacks, 0, 0.5), *unlikely = enlist(feedbacks, 1, 1e-4);
    fill(feedbacks, likely, 200);
    fill(feedbacks, unlikely, 200);
    double belief = feedback_belief(unlikely);
    for (uint64_t number = 2; number < 20; number++)
        fill(feedbacks, enlist(feedbacks, number, 0.01), 200);
    size_t bytes = 0;
    for (size_t i = ANNOTATED_COUNT; i < feedbacks_count(feedbacks); i++)
        bytes += pool_bytes(feedbacks_get(feedbacks, i)->pool);
    assert_in_range(bytes, MEMORY / 2, MEMORY);
    assert_int_equal(pool_count(likely->pool), 200);
    assert_true(pool_count(unlikely->pool) < 10 && feedback_belief(unlikely) == belief);
    feedbacks_free(feedbacks);
}

TEST(the_count_of_cells_never_falls_while_longer_inputs_replace_short_ones) {
    struct feedbacks *feedbacks = feedbacks_new(MEMORY);
    struct feedback *last = NULL;
    for (uint64_t number = 0; number < 200; number++) {
        uint64_t before = feedbacks_cells(feedbacks);
        last = enlist(feedbacks, number, 1e-3 * (double)(number + 1));
        offer(feedbacks, last, 100, 100 + number / 2);
        feedbacks_trade_cells(feedbacks, last);
        assert_true(feedbacks_cells(feedbacks) >= before);
    }
    assert_in_range(feedbacks_cells(feedbacks), MEMORY / 1000, MEMORY / 300);
    assert_true(pool_count(last->pool) > 10);
    feedbacks_free(feedbacks);
}

TEST(names_differ_where_variables_share_one_or_it_is_cut) {
    char long_name[2 * FEEDBACK_NAME_SIZE] = "";
    memset(long_name, 'n', sizeof long_name - 1);
    struct variable variables[] = {{.name = "i"}, {.name = long_name}};
    struct catalog catalog = {.variables = variables, .variable_count = 2};
    struct feedbacks *feedbacks = feedbacks_new(MEMORY);
    struct feedback *all[30];
    for (size_t i = 0; i < ARRAY_LEN(all); i++) {
        all[i] = enlist(feedbacks, i, 0.1);
        all[i]->variables[0] = i % 2;
        feedbacks_name(feedbacks, all[i], &catalog);
        for (size_t k = 0; k < i; k++)
            assert_string_not_equal(all[i]->name, all[k]->name);
    }
    feedbacks_name(feedbacks, all[2], &catalog);
    assert_string_equal(all[0]->name, "max(i)");
    assert_string_equal(all[2]->name, "max(i) #2");
    feedbacks_free(feedbacks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowd_of_feedbacks_keeps_the_best_records),
        cmocka_unit_test(the_untried_are_dropped_first_and_annotations_never),
        cmocka_unit_test(a_full_pool_of_annotations_keeps_taking_cells),
        cmocka_unit_test(memory_is_taken_from_the_least_believed_and_leaves_belief_alone),
        cmocka_unit_test(the_count_of_cells_never_falls_while_longer_inputs_replace_short_ones),
        cmocka_unit_test(names_differ_where_variables_share_one_or_it_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
