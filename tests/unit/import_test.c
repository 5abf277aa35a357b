/* The variants of a seed. tests/test_captures.py has the captures. */
#include "sp_base/alloc.h"
#include "sp_engine/session/import.h"
#include "tests/unit/talk.h"
#include "tests/unit/unit.h"

#define ASSERT_GIVES(transport, file, ...)                                                         \
    assert_gives(transport, B(file), (const struct bytes[]){__VA_ARGS__, {0}})

static void assert_gives(enum sp_transport transport, struct bytes file,
                         const struct bytes *wanted) {
    struct sessions got = import_sessions(
        file, &(struct import_request){{.transport = transport, .port = 7}, .max_size = 100});
    size_t count = 0;
    for (; wanted[count].data; count++) {
        assert_true(count < got.count);
        assert_true(bytes_equal(got.items[count].session, wanted[count]));
        assert_int_equal(got.items[count].is_variant, count > 0);
    }
    assert_int_equal(got.count, count);
    assert_int_equal(got.remarks.count, 0);
    sessions_free(&got);
}

static void takes_sessions_and_binary_as_they_are(void **state) {
    (void)state;
    ASSERT_GIVES(SP_TCP, "a", B("a"));
    ASSERT_GIVES(SP_TCP, "a\nb\n" MARK "1c\n", B("a\nb\n" MARK "1c\n"));
    ASSERT_GIVES(SP_TCP, "\x10\n\1\2\n\3", B("\x10\n\1\2\n\3"));
    ASSERT_GIVES(SP_TCP, "\xff\xfe\1\xff\xfd\3", B("\xff\xfe\1\xff\xfd\3"));
}

static void cuts_text_on_a_stream(void **state) {
    (void)state;
    ASSERT_GIVES(SP_TCP, "a\r\n\r\nb\r\n", B("a\r\n\r\nb\r\n"), B(MARK "0a\r\n\r\n" MARK "0b\r\n"),
                 B(MARK "0a\r\n" MARK "0\r\n" MARK "0b\r\n"));
    ASSERT_GIVES(SP_UDP, "a\r\nb\r\n", B("a\r\nb\r\n"));
}

static void undoes_what_an_editor_did(void **state) {
    (void)state;
    ASSERT_GIVES(SP_TCP, "\xef\xbb\xbf" MARK "1c", B(MARK "1c"));
    ASSERT_GIVES(SP_UDP, "a\nb", B("a\nb"), B("a\r\nb\r\n"));
    ASSERT_GIVES(SP_UDP, "\xff\xfeq\0\r\0\n\0", B("q\r\n"), B("q\n"), B("\xff\xfeq\0\r\0\n\0"));
}

static void tries_lengths_both_ways(void **state) {
    (void)state;
    uint32_t words[] = {4, 0x61616161};
    struct bytes file = {(const uint8_t *)words, sizeof words};
    assert_gives(SP_TCP, file, (const struct bytes[]){B(MARK "0aaaa"), file, {0}});
}

static void refuses_a_capture_beyond_the_limit(void **state) {
    (void)state;
    uint32_t *words = xcalloc(IMPORT_FILE_LIMIT / 4 + 1, 4);
    words[0] = 0xa1b2c3d4;
    struct sessions got = import_sessions((struct bytes){(uint8_t *)words, IMPORT_FILE_LIMIT + 1},
                                          &(struct import_request){.max_size = 100});
    assert_int_equal(got.count, 0);
    assert_non_null(strstr(got.remarks.items[0], "more than 256 MiB"));
    sessions_free(&got);
    free(words);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_sessions_and_binary_as_they_are),
        cmocka_unit_test(cuts_text_on_a_stream),
        cmocka_unit_test(undoes_what_an_editor_did),
        cmocka_unit_test(tries_lengths_both_ways),
        cmocka_unit_test(refuses_a_capture_beyond_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
