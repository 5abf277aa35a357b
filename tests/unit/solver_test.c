#include "sp_mutate/colour.h"
#include "sp_mutate/solver.h"
#include "sp_mutate/word.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define ROOM 256

static struct sp_compare integers(uint8_t width, uint64_t left, uint64_t right) {
    struct sp_compare compare = {7, SP_OPERANDS_INTEGERS, true, false, width, width, {0}, {0}};
    word_store(compare.left, width, false, left);
    word_store(compare.right, width, false, right);
    return compare;
}

static struct sp_compare strings(struct bytes left, struct bytes right) {
    struct sp_compare compare = {7,         SP_OPERANDS_BYTES, false, false,
                                 left.size, right.size,        {0},   {0}};
    memcpy(compare.left, left.data, left.size);
    memcpy(compare.right, right.data, right.size);
    return compare;
}

static const struct patch *patch_giving(const struct study *study, struct bytes input,
                                        struct bytes wanted) {
    for (size_t i = 0; i < study->patch_count; i++) {
        uint8_t out[ROOM];
        if (bytes_equal((struct bytes){out, patch_apply(&study->patches[i], input, out, ROOM)},
                        wanted))
            return &study->patches[i];
    }
    return NULL;
}

static bool solves(struct bytes input, struct sp_compare compare, struct bytes wanted) {
    struct solver *solver = solver_new(NULL, 1);
    const struct study *study = solver_study(solver, (struct logged_run){input, &compare, 1}, 2);
    bool found = patch_giving(study, input, wanted) != NULL;
    solver_free(solver);
    return found;
}

TEST(integers_in_both_byte_orders) {
    assert_true(solves(LITERAL_BYTES(".abcd."), integers(4, 0x64636261, 0x34333231),
                       LITERAL_BYTES(".1234.")));
    assert_true(solves(LITERAL_BYTES(".abcd."), integers(4, 0x61626364, 0x34333231),
                       LITERAL_BYTES(".4321.")));
    assert_true(solves(LITERAL_BYTES("abcdefgh"),
                       integers(8, 0x6162636465666768, 0x3132333435363738),
                       LITERAL_BYTES("12345678")));
}

TEST(integers_stored_narrower_than_compared) {
    assert_true(solves(LITERAL_BYTES(".ab."), integers(8, 0x6162, 0x3132), LITERAL_BYTES(".12.")));
    assert_true(
        solves(LITERAL_BYTES(".abc."), integers(4, 0x636261, 0x333231), LITERAL_BYTES(".123.")));
    assert_true(solves(LITERAL_BYTES(".\xfe."), integers(4, -2, -100), LITERAL_BYTES(".\x9c.")));
    assert_false(solves(LITERAL_BYTES(".a."), integers(4, 'a', 0x3132), LITERAL_BYTES(".2.")));
}

TEST(neighbours_for_tests_of_order) {
    assert_true(solves(LITERAL_BYTES("ab"), integers(2, 0x6162, 0x3135), LITERAL_BYTES("14")));
    assert_true(solves(LITERAL_BYTES("ab"), integers(2, 0x6162, 0x3135), LITERAL_BYTES("16")));
}

TEST(whole_decimal_numbers) {
    assert_true(
        solves(LITERAL_BYTES("123 12;"), integers(4, 12, 98765), LITERAL_BYTES("123 98765;")));
    assert_false(
        solves(LITERAL_BYTES("123 12;"), integers(4, 12, 98765), LITERAL_BYTES("987653 12;")));
    assert_true(
        solves(LITERAL_BYTES("x=-5;"), integers(4, -5, -70000), LITERAL_BYTES("x=-70000;")));
}

TEST(hex_numbers_keep_their_width) {
    assert_true(
        solves(LITERAL_BYTES("u00E9;"), integers(4, 0xe9, 0xd800), LITERAL_BYTES("ud800;")));
    assert_true(
        solves(LITERAL_BYTES("u12ab;"), integers(4, 0x12ab, 0x7f), LITERAL_BYTES("u007f;")));
}

TEST(strings_of_any_length_on_either_side) {
    assert_true(solves(LITERAL_BYTES("<ab>"), strings(LITERAL_BYTES("ab"), LITERAL_BYTES("table")),
                       LITERAL_BYTES("<table>")));
    assert_true(solves(LITERAL_BYTES("<table>"),
                       strings(LITERAL_BYTES("ab"), LITERAL_BYTES("table")),
                       LITERAL_BYTES("<ab>")));
    assert_true(solves(LITERAL_BYTES(".xy"),
                       strings(LITERAL_BYTES("xy\0\0"), LITERAL_BYTES("RIFF")),
                       LITERAL_BYTES(".RIFF")));
    assert_true(solves(LITERAL_BYTES("k="), strings(LITERAL_BYTES(""), LITERAL_BYTES("on")),
                       LITERAL_BYTES("k=on")));
}

TEST(the_size_of_the_input) {
    assert_true(solves(LITERAL_BYTES("abc"), integers(8, 3, 6), LITERAL_BYTES("abc\0\0\0")));
}

TEST(what_is_compared_becomes_tokens_and_hot_bytes) {
    struct tokens *learnt = tokens_new_evicting(0, 8);
    struct solver *solver = solver_new(learnt, 1);
    struct sp_compare log[] = {integers(4, 0x61626364, 0x49484452),
                               strings(LITERAL_BYTES("xy"), LITERAL_BYTES("end"))};
    struct logged_run run = {LITERAL_BYTES("..abcd..xy"), log, 2};
    solver_study(solver, run, 2);
    assert_int_equal(tokens_count(learnt), 1); /* A string met once may be a digest. */
    const struct study *study = solver_study(solver, run, 2);
    assert_int_equal(tokens_count(learnt), 2);
    assert_true(bytes_equal(tokens_get(learnt, 0), LITERAL_BYTES("IHDR")));
    assert_true(bytes_equal(tokens_get(learnt, 1), LITERAL_BYTES("end")));
    assert_int_equal(study->hot_count, 6);
    assert_memory_equal(study->hot, ((uint32_t[]){2, 3, 4, 5, 8, 9}), 6 * sizeof(uint32_t));
    solver_free(solver);
    tokens_free(learnt);
}

TEST(work_on_one_goal_dwindles) {
    struct solver *solver = solver_new(NULL, 1);
    struct sp_compare compare = integers(2, 0x6162, 0x3132);
    size_t attempts = 0;
    for (size_t i = 0; i < 1000; i++)
        attempts += solver_study(solver, (struct logged_run){LITERAL_BYTES("ab"), &compare, 1}, 2)
                        ->patch_count > 0;
    assert_in_range(attempts, 3, 30);
    solver_free(solver);
}

TEST(colouring_reveals_a_biased_word) {
    struct solver *solver = solver_new(NULL, 1);
    struct sp_compare before = integers(4, 0x1000, 0x31324344),
                      after = integers(4, 0x63647566, 0x31324344);
    struct logged_run plain = {LITERAL_BYTES("\0\0\0\0\0\0\0\0"), &before, 1};
    assert_int_equal(solver_study(solver, plain, 2)->unclear_count, 1);
    const struct study *study = solver_study_coloured(
        solver, plain, (struct logged_run){LITERAL_BYTES("abcdefgh"), &after, 1});
    const struct patch *patch = patch_giving(study, plain.input,
                                             LITERAL_BYTES("\0\0"
                                                           "123D\0\0"));
    assert_non_null(patch);
    assert_false(patch->on_coloured);
    solver_free(solver);
}

TEST(a_word_is_followed_letter_by_letter) {
    struct solver *solver = solver_new(NULL, 1);
    struct sp_compare log[] = {integers(1, 'a', 'O'), integers(1, 'b', 'K')};
    log[0].right_is_constant = log[1].right_is_constant = false;
    const struct study *study =
        solver_study(solver, (struct logged_run){LITERAL_BYTES("bab"), log, 1}, 2);
    struct patch patch = *patch_giving(study, LITERAL_BYTES("bab"), LITERAL_BYTES("bOb"));
    assert_true(patch.leads_on);
    assert_false(solver_follow(solver, (struct logged_run){LITERAL_BYTES("bOb"), log, 2}, &patch));
    log[0].left[0] = 'O';
    assert_true(solver_follow(solver, (struct logged_run){LITERAL_BYTES("bOb"), log, 2}, &patch));
    uint8_t out[3];
    assert_int_equal(patch_apply(&patch, LITERAL_BYTES("bOb"), out, 3), 3);
    assert_memory_equal(out, "bOK", 3);
    solver_free(solver);
}

TEST(any_log_gives_patches_that_fit_the_input) {
    struct solver *solver = solver_new(NULL, 1);
    struct rng rng = {5};
    size_t total = 0;
    for (size_t round = 0; round < 2000; round++) {
        static uint8_t out[1 << 17];
        uint8_t data[24];
        struct sp_compare log[8];
        for (size_t i = 0; i < sizeof data; i++)
            data[i] = (uint8_t)rng_below(&rng, 3);
        for (size_t i = 0; i < sizeof log; i++)
            ((uint8_t *)log)[i] = (uint8_t)rng_below(&rng, rng_percent(&rng, 10) ? 256 : 3);
        struct logged_run run = {{data, rng_below(&rng, sizeof data)}, log, 8};
        const struct study *study = solver_study(solver, run, 4);
        for (size_t i = 0; i < study->patch_count; i++, total++) {
            struct resize change = study->patches[i].change;
            assert_int_equal(patch_apply(&study->patches[i], run.input, out, sizeof out),
                             run.input.size - change.removed + change.added);
        }
    }
    assert_true(total > 1000);
    solver_free(solver);
}

static bool always(void *asked) {
    (void)asked;
    return true;
}

static bool until_asked(void *asked) {
    return *(size_t *)asked == 0;
}

static size_t needs_magic(void *asked, struct bytes variant) {
    ++*(size_t *)asked;
    return memcmp(variant.data + 4, "MZ", 2) != 0;
}

TEST(colouring_spares_what_the_path_needs) {
    struct bytes input = LITERAL_BYTES("0000MZ\0\0\0\0\0\0\0\0\0\0");
    uint8_t out[16];
    struct rng rng = {1};
    size_t asked = 0;
    assert_int_equal(colour(input, out, (struct oracle){needs_magic, always, &asked}, 100, &rng),
                     14);
    for (size_t i = 0; i < input.size; i++)
        assert_int_equal(out[i] == input.data[i], i == 4 || i == 5);
    assert_in_range(out[0], '1', '9');
    asked = 0;
    colour(input, out, (struct oracle){needs_magic, always, &asked}, 3, &rng);
    assert_int_equal(asked, 3);
    asked = 0;
    colour(input, out, (struct oracle){needs_magic, until_asked, &asked}, 100, &rng);
    assert_int_equal(asked, 1);
}

/* A version, then a 16-bit length, that many bytes and a full stop. */
static size_t needs_framing(void *asked, struct bytes variant) {
    ++*(size_t *)asked;
    size_t end = 3 + word_load(variant.data + 1, 2, true);
    return variant.data[0] == 2 && end < variant.size && variant.data[end] == '.' ? 0 : 10;
}

TEST(a_length_is_told_from_other_small_numbers_and_remembered) {
    static struct sizing sizing;
    struct length_suspect suspects[] = {{10, 0, 1, ENCODING_LITTLE}, {11, 1, 2, ENCODING_BIG}};
    size_t asked = 0;
    for (size_t round = 0; round < 10; round++) {
        struct length_fields fields;
        uint8_t scratch[ROOM];
        asked = 0;
        sizing_find(&sizing, LITERAL_BYTES("\2\0\5hello.and so on"), suspects, 2,
                    (struct oracle){needs_framing, always, &asked}, scratch, ROOM, &fields);
        assert_int_equal(fields.count, 1);
        assert_int_equal(fields.items[0].offset, 1);
        assert_int_equal(fields.items[0].end, 8);
    }
    assert_int_equal(asked, 0);
}

TEST(no_experiment_begins_when_time_is_up_and_none_is_held_against_a_length) {
    static struct sizing sizing;
    struct length_suspect suspect = {11, 1, 2, ENCODING_BIG};
    struct length_fields fields;
    uint8_t scratch[ROOM];
    for (int rounds_left = 10; rounds_left >= 0; rounds_left--) {
        size_t asked = rounds_left;
        sizing_find(&sizing, LITERAL_BYTES("\2\0\5hello.and so on"), &suspect, 1,
                    (struct oracle){needs_framing, until_asked, &asked}, scratch, ROOM, &fields);
        assert_int_equal(asked == (size_t)rounds_left, rounds_left > 0);
        assert_int_equal(fields.count, rounds_left == 0);
    }
}

static struct sp_compare doubles(double left, double right) {
    struct sp_compare compare = {7, SP_OPERANDS_REALS, true, false, 8, 8, {0}, {0}};
    memcpy(compare.left, &left, sizeof left);
    memcpy(compare.right, &right, sizeof right);
    return compare;
}

TEST(reals_as_text_and_as_narrower_floats_with_their_neighbours) {
    assert_true(solves(LITERAL_BYTES("x=1.50;"), doubles(1.5, -0.25), LITERAL_BYTES("x=-0.25;")));
    assert_true(
        solves(LITERAL_BYTES("x=15e-1;"), doubles(1.5, 2), LITERAL_BYTES("x=2.0000000000000004;")));
    assert_true(solves(LITERAL_BYTES(".\x3f\xc0\0\0"), doubles(1.5, 2),
                       LITERAL_BYTES(".\x3f\xff\xff\xff")));
}

TEST(operands_that_were_decoded_or_folded) {
    assert_true(solves(LITERAL_BYTES(".\xac\x02."), integers(8, 300, 1 << 21),
                       LITERAL_BYTES(".\x80\x80\x80\x01.")));
    assert_true(solves(LITERAL_BYTES(".\x82\x2c."), integers(4, 300, 1 << 14),
                       LITERAL_BYTES(".\x81\x80\0.")));
    assert_true(solves(LITERAL_BYTES("a gEt b"),
                       strings(LITERAL_BYTES("GET"), LITERAL_BYTES("POST")),
                       LITERAL_BYTES("a POST b")));
    /* "<user>" and "<root>", so that neither end of the word is at the end of a digit. */
    assert_true(solves(LITERAL_BYTES("PHVzZXI+"),
                       strings(LITERAL_BYTES("user"), LITERAL_BYTES("root")),
                       LITERAL_BYTES("PHJvb3Q+")));
    assert_true(solves(LITERAL_BYTES("=4A4B."),
                       strings(LITERAL_BYTES("JK"), LITERAL_BYTES("\xfe\xed")),
                       LITERAL_BYTES("=FEED.")));
    assert_true(solves(LITERAL_BYTES("=JK."), strings(LITERAL_BYTES("4a4b"), LITERAL_BYTES("6f6b")),
                       LITERAL_BYTES("=ok.")));
}

TEST(a_name_is_also_replaced_where_it_comes_again) {
    assert_true(solves(LITERAL_BYTES("<ab>abc</ab>"),
                       strings(LITERAL_BYTES("ab"), LITERAL_BYTES("table")),
                       LITERAL_BYTES("<table>abc</table>")));
}

TEST(a_compare_in_a_loop_is_tried_for_as_long_as_it_pays) {
    struct solver *solver = solver_new(NULL, 1);
    for (uint64_t step = 0; step < 200; step++) {
        struct sp_compare compare = integers(4, 0x61626364, 0x1000000 + 977 * step);
        compare.right_is_constant = false;
        const struct study *study =
            solver_study(solver, (struct logged_run){LITERAL_BYTES("abcd"), &compare, 1}, 2);
        assert_true(study->patch_count > 0);
        solver_note_find(solver, &study->patches[0]);
    }
    solver_free(solver);
}

static struct length_field field_found(struct bytes input, struct length_suspect suspect,
                                       size_t (*edges_lost)(void *, struct bytes)) {
    struct sizing *sizing = calloc(1, sizeof *sizing);
    struct length_fields fields;
    uint8_t scratch[ROOM];
    sizing_find(sizing, input, &suspect, 1, (struct oracle){edges_lost, always, NULL}, scratch,
                ROOM, &fields);
    free(sizing);
    assert_in_range(fields.count, 1, 2);
    assert_int_equal(fields.items[0].offset, suspect.offset);
    return fields.items[0];
}

static size_t lost_unless_stop_at(struct bytes variant, size_t offset) {
    return offset < variant.size && variant.data[offset] == '.' ? 0 : 10;
}

static size_t needs_length_in_text(void *unused, struct bytes variant) {
    (void)unused;
    char *end;
    size_t length = strtoul((const char *)variant.data + 1, &end, 10);
    return lost_unless_stop_at(variant, (const uint8_t *)end - variant.data + 2 + length);
}

static size_t needs_count(void *unused, struct bytes variant) {
    (void)unused;
    return lost_unless_stop_at(variant, 1 + 12 * (size_t)variant.data[0]);
}

/* Both point backwards, and moving one target spoils the other. */
static size_t needs_offsets(void *unused, struct bytes variant) {
    (void)unused;
    const uint8_t *table = variant.data + 6;
    return lost_unless_stop_at(variant, table[0]) + lost_unless_stop_at(variant, table[1]);
}

TEST(lengths_in_text_counts_and_offsets_are_found) {
    struct length_field field =
        field_found(LITERAL_BYTES("$7\r\nexample.more"),
                    (struct length_suspect){1, 1, 1, ENCODING_DECIMAL}, needs_length_in_text);
    assert_true(field.encoding == ENCODING_DECIMAL && field.end <= 11 && field.end > 4);
    field = field_found(LITERAL_BYTES("\2first recordsecondrecord.and so on, and so forth"),
                        (struct length_suspect){1, 0, 1, ENCODING_LITTLE}, needs_count);
    assert_true(field.item_size == 12 && field.end == 25);
    field = field_found(LITERAL_BYTES("ab.cd.\2\5 rest"),
                        (struct length_suspect){1, 6, 1, ENCODING_LITTLE}, needs_offsets);
    assert_true(field.begin == 0 && field.end == 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_in_both_byte_orders),
        cmocka_unit_test(integers_stored_narrower_than_compared),
        cmocka_unit_test(neighbours_for_tests_of_order),
        cmocka_unit_test(whole_decimal_numbers),
        cmocka_unit_test(hex_numbers_keep_their_width),
        cmocka_unit_test(strings_of_any_length_on_either_side),
        cmocka_unit_test(the_size_of_the_input),
        cmocka_unit_test(what_is_compared_becomes_tokens_and_hot_bytes),
        cmocka_unit_test(work_on_one_goal_dwindles),
        cmocka_unit_test(colouring_reveals_a_biased_word),
        cmocka_unit_test(a_word_is_followed_letter_by_letter),
        cmocka_unit_test(any_log_gives_patches_that_fit_the_input),
        cmocka_unit_test(colouring_spares_what_the_path_needs),
        cmocka_unit_test(a_length_is_told_from_other_small_numbers_and_remembered),
        cmocka_unit_test(no_experiment_begins_when_time_is_up_and_none_is_held_against_a_length),
        cmocka_unit_test(reals_as_text_and_as_narrower_floats_with_their_neighbours),
        cmocka_unit_test(operands_that_were_decoded_or_folded),
        cmocka_unit_test(a_name_is_also_replaced_where_it_comes_again),
        cmocka_unit_test(a_compare_in_a_loop_is_tried_for_as_long_as_it_pays),
        cmocka_unit_test(lengths_in_text_counts_and_offsets_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
