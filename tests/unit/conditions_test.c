#include "sp_engine/state/conditions.h"
#include "sp_mutate/graft.h"
#include "tests/unit/unit.h"

enum { TAKEN = 101, UNTAKEN = 102, ELSEWHERE = 5, NO_STORE = -1 };

/* One variable, and a condition that tests it for 7. */
struct scene {
    struct site site;
    struct catalog catalog;
    struct coverage *coverage;
    struct conditions *conditions;
    struct rng rng;
};

static void add_condition(struct scene *scene, uint64_t constant, uint8_t bits) {
    struct sp_condition condition = {.mask = UINT64_MAX,
                                     .low = constant,
                                     .size = 1,
                                     .first_edge = 100,
                                     .bits = bits,
                                     .counter_count = {1, 1},
                                     .counters = {{1}, {2}}};
    conditions_add(scene->conditions, &condition, 0);
}

static int set_up(void **state) {
    static struct scene scene;
    scene = (struct scene){.catalog = {.variable_count = 1, .sites = &scene.site, .site_count = 1},
                           .coverage = coverage_new()};
    scene.conditions = conditions_new(&scene.catalog, scene.coverage);
    add_condition(&scene, 7, 32);
    *state = &scene;
    return 0;
}

static int tear_down(void **state) {
    struct scene *scene = *state;
    conditions_free(scene->conditions);
    coverage_free(scene->coverage);
    return 0;
}

static void survey(struct scene *scene, uint32_t entry, int64_t value, uint32_t edge) {
    struct sp_trace_event event = {.value = value};
    uint32_t hit = sp_hit(edge, 1);
    coverage_add(scene->coverage, &hit, 1);
    conditions_survey(scene->conditions, entry,
                      (struct survey_run){&event, value != NO_STORE, &hit, 1}, &scene->rng);
}

static bool next(struct scene *scene, struct pairing *pairing) {
    return conditions_next(scene->conditions, (bool[]){true}, &scene->rng, pairing);
}

TEST(a_pairing_needs_an_entry_that_stores_and_one_that_tests) {
    struct pairing pairing;
    survey(*state, 1, 3, TAKEN);
    survey(*state, 2, 4, ELSEWHERE);
    assert_false(next(*state, &pairing));
    survey(*state, 3, 7, ELSEWHERE);
    assert_true(next(*state, &pairing));
    assert_int_equal(pairing.scion, 3);
    assert_int_equal(pairing.stock, 1);
}

TEST(a_pairing_ends_when_the_other_side_is_taken) {
    struct pairing pairing;
    survey(*state, 1, 7, ELSEWHERE);
    survey(*state, 2, NO_STORE, TAKEN);
    assert_true(next(*state, &pairing));
    survey(*state, 3, 7, UNTAKEN);
    assert_false(next(*state, &pairing));
}

TEST(a_variable_that_is_not_allowed_has_no_pairing) {
    struct scene *scene = *state;
    struct pairing pairing;
    survey(scene, 1, 7, ELSEWHERE);
    survey(scene, 2, 3, TAKEN);
    assert_false(conditions_next(scene->conditions, (bool[]){false}, &scene->rng, &pairing));
    assert_true(next(scene, &pairing));
}

TEST(an_unsound_condition_is_dropped) {
    struct pairing pairing;
    add_condition(*state, 8, 0);
    add_condition(*state, 8, 65);
    survey(*state, 1, 8, ELSEWHERE);
    survey(*state, 2, 3, TAKEN);
    assert_false(next(*state, &pairing));
}

TEST(conditions_share_time_evenly) {
    struct scene *scene = *state;
    add_condition(scene, 8, 32);
    survey(scene, 1, 7, ELSEWHERE);
    survey(scene, 2, 8, ELSEWHERE);
    survey(scene, 3, 3, TAKEN);
    int turns[3] = {0};
    struct pairing pairing;
    for (int i = 0; i < 110 && next(scene, &pairing); i++) {
        turns[pairing.scion]++;
        conditions_charge(scene->conditions, pairing.number, pairing.scion == 1 ? 10 : 1);
    }
    assert_in_range(turns[1], 9, 11);
    assert_in_range(turns[2], 99, 101);
}

static bool is_ever_grafted(struct graft_part scion, struct graft_part stock, struct bytes wanted) {
    struct rng rng = {1};
    uint8_t buffer[256];
    for (int i = 0; i < 20000; i++)
        if (bytes_equal((struct bytes){buffer, graft(&rng, scion, stock, buffer, 256)}, wanted))
            return true;
    return false;
}

TEST(a_graft_finds_the_seam_between_records) {
    struct graft_part stock = {LITERAL_BYTES("head[other][read it]"), 15};
    assert_true(is_ever_grafted((struct graft_part){LITERAL_BYTES("head[set it][end]"), 8}, stock,
                                LITERAL_BYTES("head[set it][read it]")));
    /* The scion's record was cut short by its end. */
    assert_true(is_ever_grafted((struct graft_part){LITERAL_BYTES("head[set"), 8}, stock,
                                LITERAL_BYTES("head[set\0\0\0\0[other][read it]")));
}

TEST(a_graft_keeps_the_state_and_stays_within_its_room) {
    struct rng rng = {1};
    const uint8_t *text = (const uint8_t *)"abababcdcdcdefefef";
    for (int i = 0; i < 100000; i++) {
        uint32_t sizes[2] = {1 + rng_below(&rng, 18), 1 + rng_below(&rng, 16)};
        struct graft_part scion = {{text, sizes[0]}, 1 + rng_below(&rng, sizes[0])};
        struct graft_part stock = {{text + 2, sizes[1]}, 1 + rng_below(&rng, sizes[1])};
        size_t capacity = 1 + rng_below(&rng, 100);
        uint8_t buffer[101] = {0};
        buffer[capacity] = 0xee;
        size_t size = graft(&rng, scion, stock, buffer, capacity);
        size_t kept = scion.needed < capacity ? scion.needed : capacity;
        assert_in_range(size, kept, capacity);
        assert_memory_equal(buffer, text, kept);
        assert_int_equal(buffer[capacity], 0xee);
    }
}

#define IN_SCENE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(a_pairing_needs_an_entry_that_stores_and_one_that_tests),
        IN_SCENE(a_pairing_ends_when_the_other_side_is_taken),
        IN_SCENE(a_variable_that_is_not_allowed_has_no_pairing),
        IN_SCENE(an_unsound_condition_is_dropped),
        IN_SCENE(conditions_share_time_evenly),
        cmocka_unit_test(a_graft_finds_the_seam_between_records),
        cmocka_unit_test(a_graft_keeps_the_state_and_stays_within_its_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
