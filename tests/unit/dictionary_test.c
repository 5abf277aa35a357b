#include "sp_engine/corpus/dictionary.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

struct outcome {
    char tokens[256]; /* Each followed by '|'. */
    size_t size;
    size_t line;
    const char *cause;
};

static void remember(void *context, size_t line, const char *cause) {
    struct outcome *outcome = context;
    outcome->line = line;
    outcome->cause = cause;
}

static struct outcome parse(const char *text, unsigned long level) {
    struct outcome outcome = {0};
    struct tokens *tokens = tokens_new(8);
    char *copy = strdup(text);
    dictionary_parse(copy, level, tokens, remember, &outcome);
    for (size_t i = 0; i < tokens_count(tokens); i++) {
        struct bytes token = tokens_get(tokens, i);
        memcpy(outcome.tokens + outcome.size, token.data, token.size);
        outcome.size += token.size;
        outcome.tokens[outcome.size++] = '|';
    }
    free(copy);
    tokens_free(tokens);
    return outcome;
}

TEST(every_form_of_label) {
    struct outcome got =
        parse("# \"no\"\n\n\"a\"\nk_1=\"b\"\n \tk = \"c\" \t\nk[12]=\"d\"\nk \"e\"\n\"a\"\n", 0);
    assert_string_equal(got.tokens, "a|b|c|d|e|");
    assert_null(got.cause);
}

TEST(values_run_to_the_last_quote) {
    struct outcome got = parse("\"a\"#\"b\"\n\"\\x00\\xfF\\\\\\\"\\n\xc3\xa9\"\n", 0);
    static const char expected[] = "a\"#\"b|\0\xff\\\"\n\xc3\xa9|";
    assert_memory_equal(got.tokens, expected, sizeof expected);
    assert_null(got.cause);
}

TEST(octal_and_the_escapes_of_c) {
    struct outcome got = parse("\"\\001\\3778\\0\\18\\0123\\a\\b\\f\\v\\'\\?\\\\101\"\n", 0);
    static const char expected[] = "\001\3778\0\18\0123\a\b\f\v'?\\101|";
    assert_memory_equal(got.tokens, expected, sizeof expected);
    assert_null(got.cause);
    assert_non_null(strstr(parse("\"\\400\"\n", 0).cause, "unknown escape"));
}

TEST(libfuzzers_names_and_trailers) {
    struct outcome got = parse("###### Recommended dictionary. ######\n"
                               "\"a\" # Uses: 12\n\"b\\\" #\"#\n\"c\" # a \"word\" # of note\n"
                               "odd name:1=\"d\"\n\"e@1\"\n",
                               0);
    assert_string_equal(got.tokens, "a|b\" #|c|d|e@1|");
    assert_null(got.cause);
}

TEST(levels) {
    const char *text = "a=\"0\"\nb@1=\"1\"\n@2=\"2\"\n";
    assert_string_equal(parse(text, 0).tokens, "0|");
    assert_string_equal(parse(text, 1).tokens, "0|1|");
    assert_string_equal(parse(text, 9).tokens, "0|1|2|");
}

#define AROUND(line) "\"a\"\n" line "\n\"z\"\n"
#define TIMES_8(text) text text text text text text text text

TEST(a_bad_line_is_named_and_the_rest_is_kept) {
    static const char *const cases[][2] = {
        {AROUND("word"), "not of the form"},
        {AROUND("k=\"open"), "closing quote is missing"},
        {AROUND("\"b\" // why"), "text follows"},
        {AROUND("\"\\x4\""), "cut short"},
        {AROUND("\"b\\\""), "cut short"},
        {AROUND("\"\""), "empty"},
        {AROUND("\"x" TIMES_8(TIMES_8("yy")) "\""), "128 bytes"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome got = parse(cases[i][0], 0);
        assert_string_equal(got.tokens, "a|z|");
        assert_int_equal(got.line, 2);
        assert_non_null(strstr(got.cause, cases[i][1]));
    }
}

TEST(an_unknown_escape_is_kept_with_a_remark) {
    struct outcome got = parse("\"\\d\"\n", 0);
    assert_string_equal(got.tokens, "d|");
    assert_non_null(strstr(got.cause, "unknown escape"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_label),
        cmocka_unit_test(values_run_to_the_last_quote),
        cmocka_unit_test(octal_and_the_escapes_of_c),
        cmocka_unit_test(libfuzzers_names_and_trailers),
        cmocka_unit_test(levels),
        cmocka_unit_test(a_bad_line_is_named_and_the_rest_is_kept),
        cmocka_unit_test(an_unknown_escape_is_kept_with_a_remark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
