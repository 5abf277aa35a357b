#include "sp_engine/exec/record.h"
#include "tests/unit/unit.h"

static const struct record_bounds bounds = {.edge_count = 10, .site_count = 3};

struct sample {
    struct sp_record head;
    struct sp_trace_event events[2];
    struct sp_compare compares[3];
    struct sp_cell cells[4];
    uint32_t hits[6];
};

/* In each list only the last item makes sense; of the hits, also the first. */
static struct sample sample(void) {
    return (struct sample){
        .head = {.event_count = 2, .compare_count = 3, .cell_count = 4, .hit_count = 6},
        .events = {{.site = 3}, {.site = 2}},
        .compares = {{.left_size = SP_COMPARE_BYTES + 1},
                     {.operands = SP_OPERANDS_INTEGERS, .left_size = 17, .right_size = 17},
                     {.place = 7}},
        .cells = {{.key = 0},
                  {.key = 1, .source = SP_CELL_SOURCES},
                  {.key = SP_MAX_SLOTS + 1, .source = SP_CELL_MAX},
                  {.key = 5}},
        .hits = {sp_hit(4, 1), sp_hit(4, 2), sp_hit(5, 0), sp_hit(10, 1),
                 sp_hit(SP_COUNTER_LIMIT, 1), sp_hit(SP_STATE_BASE, 3)},
    };
}

static size_t read_sample(struct sample *record, size_t size, struct exec_result *result) {
    struct sp_record head;
    return record_read((uint8_t *)record, size, &bounds, &head, result);
}

TEST(what_makes_no_sense_is_left_out) {
    struct sample record = sample();
    struct exec_result result;
    assert_int_equal(read_sample(&record, sizeof record, &result), sizeof record);
    assert_true(result.event_count == 1 && result.events[0].site == 2);
    assert_true(result.compare_count == 1 && result.compares[0].place == 7);
    assert_true(result.cell_count == 1 && result.cells[0].key == 5);
    assert_true(result.hit_count == 2 && result.hits[1] == sp_hit(SP_STATE_BASE, 3));
}

TEST(a_record_that_does_not_fit_is_refused) {
    struct sample record = sample();
    struct exec_result result;
    for (size_t size = 0; size < sizeof record; size++)
        assert_int_equal(read_sample(&record, size, &result), 0);
    record.head.event_count = UINT32_MAX;
    assert_int_equal(read_sample(&record, sizeof record, &result), 0);
    record.head = (struct sp_record){.mutant_size = 1};
    assert_int_equal(read_sample(&record, sizeof record, &result), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_makes_no_sense_is_left_out),
        cmocka_unit_test(a_record_that_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
