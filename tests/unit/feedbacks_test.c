#include "sp_engine/state/feedbacks.h"
#include "tests/unit/unit.h"

#define BEST_EVERY 100

static struct feedback_identity numbered(uint64_t number) {
    return (struct feedback_identity){
        SP_CELL_PLANNED, FEEDBACK_MAX, {.kind = SP_PLAN_EXTREME, .variable_count = 1}, {number}};
}

/* As at the first plan after a resume, when every feedback is still stale. */
TEST(a_crowded_feedbacks_keeps_the_best_records) {
    struct feedbacks *feedbacks = feedbacks_new(1 << 20);
    const uint64_t count = FEEDBACKS_LIMIT - 10;
    for (uint64_t i = 0; i < count; i++) {
        struct feedback_identity identity = numbered(i);
        struct feedback *feedback = feedbacks_add(feedbacks, &identity);
        feedback->prior = 0.1;
        feedback->account =
            (struct account){.executions = 100, .generation = i % BEST_EVERY ? 0 : 20};
    }
    feedbacks_make_room(feedbacks, FEEDBACKS_LIMIT / 2);
    assert_int_equal(feedbacks_count(feedbacks), FEEDBACKS_LIMIT / 2);
    for (uint64_t i = 0; i < count; i += BEST_EVERY) {
        struct feedback_identity identity = numbered(i);
        assert_non_null(feedbacks_find(feedbacks, feedback_id(&identity)));
    }
    feedbacks_free(feedbacks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowded_feedbacks_keeps_the_best_records)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
