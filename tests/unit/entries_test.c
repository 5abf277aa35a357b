#include "sp_abi/observation.h"
#include "sp_engine/corpus/entries.h"
#include "tests/unit/unit.h"

#define TURN_NS UINT64_C(1000000)
#define WATCHED 2

/* An entry that reaches `count` edges from `first`. */
static void add(struct queue *queue, uint32_t first, uint32_t count, uint64_t cost_ns) {
    uint32_t hits[64];
    for (uint32_t i = 0; i < count; i++)
        hits[i] = sp_hit(first + i, 1);
    queue_skip(queue);
    queue_fill(queue, queue_counts(queue)->entries - 1, LITERAL_BYTES("x"), UINT32_MAX, 1,
               &(struct measurement){.hits = hits, .hit_count = count, .cost_ns = cost_ns});
}

struct turns {
    size_t of[WATCHED];
};

/* Counts the turns of the first entries; `results` says how theirs end. Frees the queue. */
static struct turns play(struct queue *queue, const struct turn_result results[WATCHED]) {
    struct entry_schedule *schedule = entry_schedule_new(queue);
    struct turns turns = {0};
    for (size_t i = 0; i < 10000; i++) {
        uint32_t id = entry_schedule_pick(schedule)->id;
        struct turn_result result = {.spent_ns = TURN_NS};
        if (id < WATCHED) {
            turns.of[id]++;
            result = results ? results[id] : result;
        }
        entry_schedule_settle(schedule, result);
    }
    entry_schedule_free(schedule);
    queue_free(queue);
    return turns;
}

static struct queue *two_entries(uint32_t edges_of_second) {
    struct queue *queue = queue_new(".");
    add(queue, 0, 1, 1000);
    add(queue, 1, edges_of_second, 1000);
    return queue;
}

TEST(rare_edges_earn_turns) {
    struct turns turns = play(two_entries(49), NULL);
    assert_in_range(turns.of[1], 4 * turns.of[0], 6 * turns.of[0]);
}

TEST(time_is_shared_rather_than_turns) {
    struct turn_result results[] = {{.spent_ns = TURN_NS}, {.spent_ns = 20 * TURN_NS}};
    struct turns turns = play(two_entries(1), results);
    assert_in_range(turns.of[0], 19 * turns.of[1], 21 * turns.of[1]);
}

TEST(finds_earn_turns) {
    struct turn_result results[] = {{.spent_ns = TURN_NS}, {.spent_ns = TURN_NS, .new_edges = 1}};
    struct turns turns = play(two_entries(1), results);
    assert_true(turns.of[1] > 2 * turns.of[0]);
}

TEST(a_crowd_of_redundant_entries_leaves_the_favoured_most_turns) {
    struct queue *queue = two_entries(1);
    for (size_t i = 0; i < 20000; i++)
        add(queue, 0, 1, 2000);
    struct turns turns = play(queue, NULL);
    assert_true(turns.of[0] + turns.of[1] > 5000);
}

TEST(an_entry_far_slower_than_the_rest_is_seldom_affordable) {
    struct queue *queue = queue_new(".");
    struct rng rng = {1};
    add(queue, 0, 1, 20 * TURN_NS);
    assert_true(queue_can_afford(queue, queue_get(queue, 0), &rng));
    for (uint32_t i = 1; i < 100; i++)
        add(queue, i, 1, TURN_NS / 4);
    int slow = 0, ordinary = 0;
    for (int i = 0; i < 1000; i++) {
        slow += queue_can_afford(queue, queue_get(queue, 0), &rng);
        ordinary += queue_can_afford(queue, queue_get(queue, 1), &rng);
    }
    assert_in_range(slow, 1, 50);
    assert_int_equal(ordinary, 1000);
    queue_free(queue);
}

TEST(a_gap_that_is_filled_late_gets_its_turns) {
    struct queue *queue = queue_new(".");
    queue_skip(queue);
    add(queue, 1, 1, 1000);
    struct entry_schedule *schedule = entry_schedule_new(queue);
    assert_int_equal(entry_schedule_pick(schedule)->id, 1);
    entry_schedule_settle(schedule, (struct turn_result){.spent_ns = TURN_NS});

    uint32_t hit = sp_hit(0, 1);
    queue_fill(queue, 0, LITERAL_BYTES("late"), UINT32_MAX, 1,
               &(struct measurement){&hit, 1, 1000, .new_edge = true});
    const struct entry *entry = entry_schedule_pick(schedule);
    assert_int_equal(entry->id, 0);
    assert_true(bytes_equal(entry->input, LITERAL_BYTES("late")));
    assert_ptr_equal(queue_usable(queue, 1), entry);
    assert_int_equal(queue_counts(queue)->entries, 2);
    entry_schedule_free(schedule);
    queue_free(queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rare_edges_earn_turns),
        cmocka_unit_test(time_is_shared_rather_than_turns),
        cmocka_unit_test(finds_earn_turns),
        cmocka_unit_test(a_gap_that_is_filled_late_gets_its_turns),
        cmocka_unit_test(an_entry_far_slower_than_the_rest_is_seldom_affordable),
        cmocka_unit_test(a_crowd_of_redundant_entries_leaves_the_favoured_most_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
