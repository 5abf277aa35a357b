#include "sp_base/alloc.h"
#include "sp_engine/reduce/cover.h"
#include "sp_engine/reduce/shrink.h"
#include "sp_mutate/rng.h"
#include "tests/unit/unit.h"

#include <string.h>

/* Records are 3 bytes long, after a header of 1; one of them must be "key". */
static enum shrink_verdict holds_key(void *context, struct bytes input) {
    int *runs_left = context;
    if (!(*runs_left)--)
        return SHRINK_STOP;
    for (size_t at = 1; input.size % 3 == 1 && at < input.size; at += 3)
        if (memcmp(input.data + at, "key", 3) == 0)
            return SHRINK_SAME;
    return SHRINK_DIFFERENT;
}

TEST(shrinking_removes_records_of_an_odd_length) {
    uint8_t data[] = "#onetwokeysixten";
    assert_int_equal(shrink(data, sizeof data - 1, 1, holds_key, &(int){10000}), 4);
    assert_memory_equal(data, "0key", 4);
}

TEST(a_stop_at_any_point_leaves_an_input_that_passes) {
    for (int runs = 0; runs < 100; runs++) {
        uint8_t data[] = "#onetwokeysixten";
        int runs_left = runs;
        size_t size = shrink(data, sizeof data - 1, 1, holds_key, &runs_left);
        assert_true(runs_left >= -1);
        assert_int_equal(holds_key(&(int){1}, (struct bytes){data, size}), SHRINK_SAME);
    }
}

static enum shrink_verdict is_a_pair(void *context, struct bytes input) {
    (void)context;
    return input.size == 3 && input.data[0] == input.data[2] && input.data[1] == '='
               ? SHRINK_SAME
               : SHRINK_DIFFERENT;
}

TEST(bytes_that_must_agree_change_together) {
    uint8_t data[] = "x=x";
    assert_int_equal(shrink(data, 3, 1, is_a_pair, NULL), 3);
    assert_memory_equal(data, "0=0", 3);
}

#define LONG_INPUT (1U << 20)
#define MARK 0xff

/* What a long input must keep, and what it took to find that out. */
struct demand {
    size_t length, marks;
    const uint8_t *prefix; /* Of `length` bytes, or NULL if any will do. */
    uint64_t tests, bytes;
};

static enum shrink_verdict meets_demand(void *context, struct bytes input) {
    struct demand *demand = context;
    demand->tests++;
    demand->bytes += input.size;
    size_t marks = 0;
    for (const uint8_t *at = input.data, *end = at + input.size;
         marks < demand->marks && (at = memchr(at, MARK, (size_t)(end - at))); at++)
        marks++;
    bool met = input.size >= demand->length && marks == demand->marks &&
               (!demand->prefix || memcmp(input.data, demand->prefix, demand->length) == 0);
    return met ? SHRINK_SAME : SHRINK_DIFFERENT;
}

/* Holds no MARK. */
static uint8_t *long_input(bool random) {
    uint8_t *data = xcalloc(LONG_INPUT, 1);
    struct rng rng = {1};
    for (size_t i = 0; random && i < LONG_INPUT; i++)
        data[i] = (uint8_t)rng_below(&rng, MARK);
    return data;
}

TEST(a_length_that_is_needed_is_found_exactly_in_few_tests) {
    for (int random = 0; random < 2; random++) {
        uint8_t *data = long_input(random);
        struct demand demand = {.length = LONG_INPUT / 2 + 1};
        assert_int_equal(shrink(data, LONG_INPUT, 1, meets_demand, &demand), demand.length);
        assert_in_range(demand.tests, 1, 500);
        for (size_t i = 0; i < demand.length; i++)
            assert_int_equal(data[i], SHRINK_FILLER);
        free(data);
    }
}

TEST(a_hundred_scattered_bytes_are_picked_out_of_a_long_input) {
    uint8_t *data = long_input(true);
    struct demand demand = {.marks = 100};
    for (size_t i = 0; i < demand.marks; i++)
        data[i * 10007] = MARK;
    assert_int_equal(shrink(data, LONG_INPUT, 1, meets_demand, &demand), demand.marks);
    free(data);
}

TEST(work_is_bounded_where_every_byte_matters) {
    uint8_t *data = long_input(true), *original = long_input(true);
    struct demand demand = {.length = 700001, .prefix = original};
    assert_int_equal(shrink(data, LONG_INPUT, 1, meets_demand, &demand), demand.length);
    assert_in_range(demand.bytes, 1, UINT64_C(1025) * LONG_INPUT + (1U << 30));
    free(data);
    free(original);
}

TEST(a_cover_is_complete_and_has_nothing_to_spare) {
    enum { INPUTS = 40, FEATURES = 64 };
    for (uint64_t seed = 1; seed <= 200; seed++) {
        struct rng rng = {seed};
        struct cover *cover = cover_new(FEATURES);
        uint64_t sets[INPUTS], all = 0, kept = 0, twice = 0;
        for (uint32_t i = 0; i < INPUTS; i++) {
            sets[i] = UINT64_MAX;
            for (int halving = 0; halving < 3; halving++)
                sets[i] &= rng_next(&rng);
            uint32_t features[FEATURES], count = 0;
            for (uint32_t bit = 0; bit < FEATURES; bit++)
                if (sets[i] >> bit & 1)
                    features[count++] = bit;
            cover_add(cover, i, features, count);
            all |= sets[i];
        }
        bool chosen[INPUTS] = {0};
        assert_int_equal(cover_choose(cover, chosen), __builtin_popcountll(all));
        for (int i = 0; i < INPUTS; i++) {
            twice |= chosen[i] ? kept & sets[i] : 0;
            kept |= chosen[i] ? sets[i] : 0;
        }
        assert_int_equal(kept, all);
        for (int i = 0; i < INPUTS; i++)
            assert_true(!chosen[i] || sets[i] & ~twice);
        cover_free(cover);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shrinking_removes_records_of_an_odd_length),
        cmocka_unit_test(a_stop_at_any_point_leaves_an_input_that_passes),
        cmocka_unit_test(bytes_that_must_agree_change_together),
        cmocka_unit_test(a_length_that_is_needed_is_found_exactly_in_few_tests),
        cmocka_unit_test(a_hundred_scattered_bytes_are_picked_out_of_a_long_input),
        cmocka_unit_test(work_is_bounded_where_every_byte_matters),
        cmocka_unit_test(a_cover_is_complete_and_has_nothing_to_spare),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
