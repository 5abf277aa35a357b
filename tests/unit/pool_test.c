#include "sp_engine/corpus/pool.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static struct pool_gain offer(struct pool *pool, uint32_t key, uint64_t value, struct bytes input) {
    struct sp_cell cell = {.key = key, .source = SP_CELL_PLANNED, .value = value};
    return pool_offer(pool, SP_CELL_PLANNED, &cell, 1, input, (struct lineage){0});
}

TEST(a_greater_value_or_a_shorter_input_takes_the_cell) {
    struct pool *pool = pool_new(1 << 20);
    assert_int_equal(offer(pool, 7, 5, LITERAL_BYTES("first")).advanced, 1);
    struct pool_gain none = offer(pool, 7, 4, LITERAL_BYTES("a"));
    assert_int_equal(none.advanced + none.shortened, 0);
    assert_int_equal(offer(pool, 7, 5, LITERAL_BYTES("equal")).shortened, 0);
    assert_int_equal(offer(pool, 7, 5, LITERAL_BYTES("less")).shortened, 1);
    assert_int_equal(offer(pool, 7, 6, LITERAL_BYTES("much longer")).advanced, 1);
    assert_int_equal(pool_count(pool), 1);
    assert_memory_equal(pool_cell(pool, 0)->input.data, "much longer", 11);
    pool_free(pool);
}

TEST(cells_of_another_source_are_ignored) {
    struct pool *pool = pool_new(1 << 20);
    struct sp_cell cell = {.key = 1, .source = SP_CELL_MAX, .value = 1};
    pool_offer(pool, SP_CELL_MARK, &cell, 1, LITERAL_BYTES("x"), (struct lineage){0});
    assert_int_equal(pool_count(pool), 0);
    pool_free(pool);
}

TEST(it_is_bounded_in_cells_and_bytes) {
    struct pool *many = pool_new(64 << 20), *small = pool_new(100000);
    static const uint8_t long_input[1000];
    for (uint32_t key = 1; key <= POOL_CELL_LIMIT + 100; key++) {
        offer(many, key, 1, LITERAL_BYTES("x"));
        offer(small, key, 1, (struct bytes){long_input, sizeof long_input});
    }
    assert_int_equal(pool_count(many), POOL_CELL_LIMIT);
    assert_in_range(pool_bytes(small), 90000, 110000);
    pool_free(many);
    pool_free(small);
}

static bool holds(const struct pool *pool, uint32_t key) {
    for (uint32_t i = 0; i < pool_count(pool); i++)
        if (pool_bests(pool)[i].key == key)
            return true;
    return false;
}

static struct pool_gain offer_own_key(struct pool *pool, uint32_t key) {
    return offer(pool, key, 1, (struct bytes){(const uint8_t *)&key, sizeof key});
}

TEST(a_full_pool_takes_new_cells_and_still_finds_those_that_it_kept) {
    const size_t byte_limits[] = {50000, SIZE_MAX};
    for (int limit = 0; limit < 2; limit++) {
        struct pool *pool = pool_new(byte_limits[limit]);
        const uint32_t last = 2 * POOL_CELL_LIMIT;
        for (uint32_t key = 1; key <= last; key++)
            assert_int_equal(offer_own_key(pool, key).advanced, 1);
        assert_true(holds(pool, last) && pool_count(pool) > 100);
        for (uint32_t i = 0; i < pool_count(pool); i++) {
            uint32_t key = pool_bests(pool)[i].key;
            assert_memory_equal(pool_cell(pool, i)->input.data, &key, sizeof key);
            assert_int_equal(offer_own_key(pool, key).advanced, 0);
        }
        pool_free(pool);
    }
}

TEST(cells_that_were_worked_on_are_evicted_before_fresh_ones) {
    struct pool *pool = pool_new(1 << 20);
    struct rng rng = {1};
    for (uint32_t key = 1; key <= 1000; key++)
        offer_own_key(pool, key);
    for (int i = 0; i < 500; i++)
        pool_pick(pool, &rng);
    uint32_t fresh = 0;
    for (uint32_t i = 0; i < pool_count(pool); i++)
        fresh += !pool_cell(pool, i)->picks;
    assert_true(pool_shrink(pool, pool_bytes(pool) / 10 * 9, POOL_CELL_LIMIT));
    for (uint32_t i = 0; i < pool_count(pool); i++)
        fresh -= !pool_cell(pool, i)->picks;
    assert_in_range(fresh, 0, (1000 - pool_count(pool)) / 4);
    pool_free(pool);
}

TEST(finding_evicted_cells_again_is_no_advance) {
    struct pool *pool = pool_new(1 << 20);
    for (uint32_t key = 1; key <= 100; key++)
        offer_own_key(pool, key);
    assert_true(pool_shrink(pool, SIZE_MAX, 40));
    assert_true(pool_count(pool) == 40 && pool_has_shrunk(pool));
    for (uint32_t key = 1; key <= 101; key++)
        offer_own_key(pool, key);
    assert_int_equal(pool_advances(pool), 101);
    assert_false(pool_has_shrunk(pool));
    pool_free(pool);
}

TEST(the_picked_cell_outlasts_all_others) {
    struct pool *pool = pool_new(1 << 20);
    struct rng rng = {1};
    for (uint32_t key = 1; key <= 1000; key++)
        offer_own_key(pool, key);
    pool_pick(pool, &rng);
    assert_false(pool_shrink(pool, 0, POOL_CELL_LIMIT));
    assert_true(pool_count(pool) == 1 && holds(pool, 1000));
    assert_ptr_equal(pool_picked(pool), pool_cell(pool, 0));
    pool_free(pool);
}

TEST(the_newest_cell_is_picked_first_and_none_starves) {
    struct pool *pool = pool_new(1 << 20);
    struct rng rng = {1};
    for (uint32_t key = 1; key <= 100; key++)
        offer(pool, key, 1, LITERAL_BYTES("x"));
    pool_pick(pool, &rng);
    assert_ptr_equal(pool_picked(pool), pool_cell(pool, 99));
    for (int i = 0; i < 2000; i++)
        pool_pick(pool, &rng);
    for (uint32_t i = 0; i < 100; i++)
        assert_true(pool_cell(pool, i)->picks >= 3);
    assert_true(pool_cell(pool, 99)->picks > 2 * pool_cell(pool, 0)->picks);
    pool_free(pool);
}

TEST(cells_that_share_an_input_are_listed_together) {
    struct pool *pool = pool_new(1 << 20);
    struct sp_cell three[] = {
        {.key = 1, .value = 1}, {.key = 2, .value = 1}, {.key = 3, .value = 1}};
    pool_offer(pool, SP_CELL_PLANNED, three, 3, LITERAL_BYTES("shared"), (struct lineage){0});
    offer(pool, 2, 1, LITERAL_BYTES("own"));
    uint32_t *order = pool_order_by_input(pool);
    assert_memory_equal(order, ((uint32_t[]){0, 2, 1}), 3 * sizeof *order);
    free(order);
    pool_free(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_greater_value_or_a_shorter_input_takes_the_cell),
        cmocka_unit_test(cells_of_another_source_are_ignored),
        cmocka_unit_test(it_is_bounded_in_cells_and_bytes),
        cmocka_unit_test(a_full_pool_takes_new_cells_and_still_finds_those_that_it_kept),
        cmocka_unit_test(cells_that_were_worked_on_are_evicted_before_fresh_ones),
        cmocka_unit_test(finding_evicted_cells_again_is_no_advance),
        cmocka_unit_test(the_picked_cell_outlasts_all_others),
        cmocka_unit_test(the_newest_cell_is_picked_first_and_none_starves),
        cmocka_unit_test(cells_that_share_an_input_are_listed_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
