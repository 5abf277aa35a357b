#include "sp_mutate/havoc.h"
#include "sp_mutate/mix.h"
#include "sp_mutate/syntax.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define ROOM 256

/* How many of `tries` mutants of `input` equal `wanted`. */
static size_t count_mutants(struct bytes input, const struct havoc_sources *sources,
                            struct bytes wanted, size_t tries) {
    struct havoc *havoc = havoc_new();
    struct rng rng = {1};
    size_t count = 0;
    while (tries--) {
        uint8_t buffer[ROOM];
        memcpy(buffer, input.data, input.size);
        size_t size = havoc_mutate(havoc, &rng, sources, buffer, input.size, ROOM).size;
        count += bytes_equal((struct bytes){buffer, size}, wanted);
    }
    havoc_free(havoc);
    return count;
}

TEST(tokens_are_a_bounded_set) {
    struct tokens *tokens = tokens_new(2);
    uint8_t large[TOKEN_SIZE_LIMIT + 1] = {0};
    assert_false(tokens_add(tokens, LITERAL_BYTES("")));
    assert_false(tokens_add(tokens, (struct bytes){large, sizeof large}));
    assert_true(tokens_add(tokens, LITERAL_BYTES("a\0b")));
    assert_false(tokens_add(tokens, LITERAL_BYTES("a\0b")));
    assert_true(tokens_add(tokens, (struct bytes){large, TOKEN_SIZE_LIMIT}));
    assert_false(tokens_add(tokens, LITERAL_BYTES("third")));
    assert_int_equal(tokens_count(tokens), 2);
    assert_true(bytes_equal(tokens_get(tokens, 0), LITERAL_BYTES("a\0b")));
    tokens_free(tokens);
}

static struct bytes number_token(const uint32_t *number) {
    return (struct bytes){(const uint8_t *)number, sizeof *number};
}

static size_t copies_of(const struct tokens *tokens, struct bytes token) {
    size_t copies = 0;
    for (size_t i = 0; i < tokens_count(tokens); i++)
        copies += bytes_equal(tokens_get(tokens, i), token);
    return copies;
}

TEST(a_flood_evicts_neither_constants_nor_recurring_tokens) {
    struct tokens *tokens = tokens_new_evicting(3, 29);
    tokens_add(tokens, LITERAL_BYTES("early"));
    tokens_learn(tokens, LITERAL_BYTES("promoted"));
    tokens_add(tokens, LITERAL_BYTES("promoted"));
    tokens_learn(tokens, LITERAL_BYTES("recurring"));
    tokens_learn(tokens, LITERAL_BYTES("once"));
    for (uint32_t i = 0; i < 20000; i++) {
        assert_true(tokens_learn(tokens, number_token(&i)));
        assert_int_equal(copies_of(tokens, number_token(&i)), 1);
        if (i % 8 == 0)
            assert_false(tokens_learn(tokens, LITERAL_BYTES("recurring")));
        if (i == 10000)
            assert_true(tokens_add(tokens, LITERAL_BYTES("late")));
    }
    assert_int_equal(tokens_count(tokens), 32);
    assert_int_equal(copies_of(tokens, LITERAL_BYTES("early")), 1);
    assert_int_equal(copies_of(tokens, LITERAL_BYTES("promoted")), 1);
    assert_int_equal(copies_of(tokens, LITERAL_BYTES("late")), 1);
    assert_int_equal(copies_of(tokens, LITERAL_BYTES("once")), 0);
    /* The index still finds every token. */
    for (size_t i = 0; i < tokens_count(tokens); i++)
        assert_false(tokens_learn(tokens, tokens_get(tokens, i)));
    tokens_free(tokens);
}

TEST(a_flood_of_constants_leaves_room_to_learn) {
    struct tokens *tokens = tokens_new_evicting(4, 4);
    for (uint32_t i = 0; i < 100; i++)
        assert_true(tokens_add(tokens, number_token(&i)));
    assert_true(tokens_learn(tokens, LITERAL_BYTES("operand")));
    assert_int_equal(tokens_count(tokens), 8);
    tokens_free(tokens);
}

TEST(mutants_stay_within_any_capacity) {
    struct havoc *havoc = havoc_new();
    struct tokens *tokens = tokens_new(1);
    tokens_add(tokens, LITERAL_BYTES("a rather long token"));
    uint32_t hot[] = {0, 30, 100000};
    struct length_field length = {.offset = 1, .width = 2, .begin = 3, .end = 20};
    struct havoc_sources sources = {
        tokens, tokens, tokens, LITERAL_BYTES("[1,22,333]\n<a b='c'>4</a>\n"), &length, 1,
        hot,    3,      true};
    struct rng rng = {2};
    for (size_t i = 0; i < 300000; i++) {
        uint8_t buffer[2 * ROOM], untouched[ROOM];
        memset(buffer, '7', sizeof buffer);
        memset(untouched, '7', sizeof untouched);
        size_t capacity = 1 + rng_below(&rng, 64), size = rng_below(&rng, capacity + 1);
        struct havoc_mutant mutant = havoc_mutate(havoc, &rng, &sources, buffer, size, capacity);
        assert_in_range(mutant.size, 1, capacity);
        assert_true(memcmp(buffer + capacity, untouched, ROOM) == 0);
        if (i % 100 == 0)
            havoc_reward(havoc, mutant.recipe);
    }
    tokens_free(tokens);
    havoc_free(havoc);
}

TEST(a_token_takes_the_place_of_a_name) {
    struct tokens *tokens = tokens_new(1);
    tokens_add(tokens, LITERAL_BYTES("DELETE"));
    struct havoc_sources sources = {.user = tokens};
    assert_true(count_mutants(LITERAL_BYTES("GET /"), &sources, LITERAL_BYTES("DELETE /"), 5000) >
                0);
    assert_int_equal(count_mutants(LITERAL_BYTES("GET /"), NULL, LITERAL_BYTES("DELETE /"), 5000),
                     0);
    tokens_free(tokens);
}

TEST(numbers_in_text_reach_boundaries) {
    assert_true(
        count_mutants(LITERAL_BYTES("n=17;"), NULL, LITERAL_BYTES("n=2147483647;"), 100000) > 0);
}

TEST(phrases_come_over_from_the_partner) {
    struct havoc_sources sources = {.partner = LITERAL_BYTES("x,quick,y")};
    assert_true(count_mutants(LITERAL_BYTES("a,b,c"), &sources, LITERAL_BYTES("a,quick,c"), 50000) >
                0);
}

TEST(a_known_length_follows_its_part) {
    struct length_field length = {
        .offset = 0, .width = 2, .encoding = ENCODING_BIG, .begin = 2, .end = 8};
    struct havoc_sources sources = {.lengths = &length, .length_count = 1};
    size_t mended =
        count_mutants(LITERAL_BYTES("\0\6abcdef!"), &sources, LITERAL_BYTES("\0\4abef!"), 100000);
    size_t by_luck =
        count_mutants(LITERAL_BYTES("\0\6abcdef!"), NULL, LITERAL_BYTES("\0\4abef!"), 100000);
    assert_true(mended > 10 * (by_luck + 1));
}

TEST(lengths_follow_each_kind_of_resize) {
    static const struct {
        struct resize resize;
        uint8_t field_at, value;
    } cases[] = {
        {{0, 0, 3}, 5, 4}, /* In front: the field only moves. */
        {{4, 0, 3}, 2, 7}, /* Inside. */
        {{7, 0, 3}, 2, 7}, /* At the end of the part. */
        {{8, 0, 3}, 2, 4}, /* Behind. */
        {{5, 4, 0}, 2, 2}, /* Across the end. */
        {{2, 3, 1}, 2, 4}, /* Into the field. */
    };
    struct length_field field = {.offset = 2, .width = 1, .begin = 3, .end = 7};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        uint8_t data[16] = {0}, expected[16] = {0};
        data[cases[i].field_at] = 4;
        expected[cases[i].field_at] = cases[i].value;
        lengths_follow(&field, 1, &cases[i].resize, 1, data, sizeof data, sizeof data);
        assert_memory_equal(data, expected, sizeof data);
    }
}

TEST(the_mix_follows_pay_but_drops_no_arm) {
    struct mix mix;
    struct rng rng = {3};
    mix_init(&mix, (const uint8_t[]){1, 1, 0}, 3);
    size_t picks[3] = {0};
    for (size_t i = 1; i <= 100000; i++) {
        uint32_t arm = mix_pick(&mix, &rng);
        picks[arm]++;
        mix_use(&mix, arm, 1);
        mix_pay(&mix, arm, arm == 1 && rng_percent(&rng, 1));
        if (i % 1000 == 0)
            mix_update(&mix);
    }
    assert_true(picks[1] > 3 * picks[0]);
    assert_true(picks[2] > 0);
}

TEST(lengths_in_text_gain_digits_and_the_outer_ones_count_them) {
    const struct length_field fields[] = {
        {.offset = 4, .width = 1, .encoding = ENCODING_DECIMAL, .begin = 6, .end = 14},
        {.offset = 0, .width = 3, .encoding = ENCODING_HEX, .begin = 4, .end = 14}};
    uint8_t data[ROOM] = "00a 8:abcdXYZefgh";
    assert_int_equal(lengths_follow(fields, 2, &(struct resize){10, 0, 3}, 1, data, 17, ROOM), 18);
    assert_string_equal((char *)data, "00e 11:abcdXYZefgh");
}

TEST(a_count_follows_whole_items) {
    struct length_field count = {.offset = 0, .width = 1, .begin = 1, .end = 9, .item_size = 4};
    struct havoc_sources sources = {.lengths = &count, .length_count = 1};
    assert_true(count_mutants(LITERAL_BYTES("\2abcdefgh."), &sources,
                              LITERAL_BYTES("\3abcdefghefgh."), 20000) > 20);
}

static struct bytes piece_at(const char *text, uint32_t offset) {
    struct bytes whole = {(const uint8_t *)text, strlen(text)};
    return span_bytes(whole, (struct span){offset, syntax_piece_end(whole, offset)});
}

TEST(pieces_are_balanced) {
    assert_true(bytes_equal(piece_at("f(a, [b], ')') + c", 1), LITERAL_BYTES("(a, [b], ')')")));
    assert_true(
        bytes_equal(piece_at("<a><a x='1'/>t</a><b/>", 0), LITERAL_BYTES("<a><a x='1'/>t</a>")));
    assert_true(bytes_equal(piece_at("x = \"a \\\" b\", y", 4), LITERAL_BYTES("\"a \\\" b\"")));
    assert_true(bytes_equal(piece_at("it's Bob's", 2), LITERAL_BYTES("'")));
    assert_true(bytes_equal(piece_at("a < b", 2), LITERAL_BYTES("<")));
    assert_true(bytes_equal(piece_at("(never closed", 0), LITERAL_BYTES("(")));
    assert_int_equal(piece_at("a)", 1).size, 0);
    assert_int_equal(piece_at("a</b>", 1).size, 0);
}

/* Edits of bytes do this far more rarely, if ever. */
static void assert_text_edit(const char *text, struct havoc_sources sources, const char *wanted) {
    struct bytes input = {(const uint8_t *)text, strlen(text)};
    struct bytes mutant = {(const uint8_t *)wanted, strlen(wanted)};
    size_t by_bytes = count_mutants(input, &sources, mutant, 50000);
    sources.is_text = true;
    assert_in_range(count_mutants(input, &sources, mutant, 50000), 5 * (by_bytes + 1), 50000);
}

TEST(text_is_edited_by_tokens_and_pieces) {
    struct tokens *words = tokens_new(2);
    tokens_add(words, LITERAL_BYTES("sequence"));
    tokens_add(words, LITERAL_BYTES("choice"));
    assert_text_edit("<sequence>1</sequence>", (struct havoc_sources){.words = words},
                     "<choice>1</choice>");
    assert_text_edit("x = f(1, 2);",
                     (struct havoc_sources){.partner = LITERAL_BYTES("g((3), 'a)')")},
                     "x = f((3), 'a)');");
    assert_text_edit("<r><a>t</a></r>",
                     (struct havoc_sources){.partner = LITERAL_BYTES("<q><b><c/></b></q>")},
                     "<r><a>t</a><b><c/></b></r>");
    tokens_free(words);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_are_a_bounded_set),
        cmocka_unit_test(a_flood_evicts_neither_constants_nor_recurring_tokens),
        cmocka_unit_test(a_flood_of_constants_leaves_room_to_learn),
        cmocka_unit_test(mutants_stay_within_any_capacity),
        cmocka_unit_test(a_token_takes_the_place_of_a_name),
        cmocka_unit_test(numbers_in_text_reach_boundaries),
        cmocka_unit_test(phrases_come_over_from_the_partner),
        cmocka_unit_test(a_known_length_follows_its_part),
        cmocka_unit_test(lengths_follow_each_kind_of_resize),
        cmocka_unit_test(the_mix_follows_pay_but_drops_no_arm),
        cmocka_unit_test(lengths_in_text_gain_digits_and_the_outer_ones_count_them),
        cmocka_unit_test(a_count_follows_whole_items),
        cmocka_unit_test(pieces_are_balanced),
        cmocka_unit_test(text_is_edited_by_tokens_and_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
