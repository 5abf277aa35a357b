#include "sp_abi/scan.h"
#include "sp_mutate/rng.h"
#include "tests/unit/unit.h"

#include <string.h>

#define SIZE (32 * SP_GROUP_SIZE)

static _Alignas(32) uint8_t counters[SIZE], seen[SIZE];
static uint32_t hits[SIZE];
static struct sp_scan scan;

/* Runs a check on the portable path, and on the wide one if this CPU has it. */
static void on_both_paths(void (*check)(void)) {
    sp_scan_init(&scan);
    check();
    scan.wide = false;
    check();
}

static void check_classes(void) {
    for (unsigned count = 1; count < 256; count++) {
        unsigned at = count * 13;
        counters[at] = count;
        sp_scan_find(&scan, counters, SIZE);
        seen[at] = ~sp_count_class(count);
        assert_true(sp_scan_has_news(&scan, counters, seen));
        seen[at] = sp_count_class(count);
        assert_false(sp_scan_has_news(&scan, counters, seen));
        counters[at] = seen[at] = 0;
    }
}

TEST(every_count_is_news_only_in_its_own_class) {
    on_both_paths(check_classes);
}

static void check_random_maps(void) {
    static const uint8_t zeros[SIZE];
    struct rng rng = {1};
    for (uint32_t round = 0; round < 300; round++) {
        for (uint32_t i = 0; i < round; i++)
            counters[rng_below(&rng, SIZE)] = rng_next(&rng);
        sp_scan_find(&scan, counters, SIZE);
        uint32_t count = sp_scan_list_hits(&scan, counters, hits, SIZE), listed = 0;
        for (uint32_t i = 0; i < SIZE; i++)
            if (counters[i])
                assert_int_equal(hits[listed++], sp_hit(i, counters[i]));
        assert_int_equal(count, listed);

        assert_int_equal(sp_scan_has_news(&scan, counters, seen), count > 0);
        sp_hits_learn(seen, hits, count);
        assert_false(sp_scan_has_news(&scan, counters, seen));
        sp_scan_clear(&scan, counters);
        assert_memory_equal(counters, zeros, SIZE);
        memset(seen, 0, SIZE);
    }
}

TEST(hits_are_listed_learnt_and_cleared) {
    on_both_paths(check_random_maps);
}

TEST(the_list_of_hits_keeps_to_its_limit) {
    memset(counters, 1, SIZE);
    sp_scan_find(&scan, counters, SIZE);
    hits[5] = 0;
    assert_int_equal(sp_scan_list_hits(&scan, counters, hits, 5), 5);
    assert_int_equal(hits[5], 0);
    sp_scan_clear(&scan, counters);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_count_is_news_only_in_its_own_class),
        cmocka_unit_test(hits_are_listed_learnt_and_cleared),
        cmocka_unit_test(the_list_of_hits_keeps_to_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
