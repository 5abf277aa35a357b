#include "sp_base/text_file.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

static void check(const char *data, size_t size, const char *expected, const char *cause) {
    char *error = NULL;
    char *text = text_decode((const uint8_t *)data, size, &error);
    if (expected) {
        assert_non_null(text);
        assert_string_equal(text, expected);
    } else {
        assert_null(text);
        assert_non_null(strstr(error, cause));
    }
    free(text);
    free(error);
}

#define DECODES(data, expected) check(data, sizeof(data) - 1, expected, NULL)
#define REFUSES(data, cause) check(data, sizeof(data) - 1, NULL, cause)

TEST(line_ends_become_newlines) {
    DECODES("", "");
    DECODES("x\r\ny\rz\n\nw", "x\ny\nz\n\nw\n");
    DECODES("x\r\n\x1a", "x\n");
}

TEST(marks_are_dropped_and_other_bytes_kept) {
    DECODES("\xef\xbb\xbfx\n\xef\xbb\xbfy\xe9", "x\ny\xe9\n");
}

TEST(wide_encodings_become_utf8) {
    DECODES("\xff\xfex\0\r\0\n\0\xe9\0", "x\n\xc3\xa9\n");
    DECODES("\xfe\xff\0x\xd8\x3d\xde\x00", "x\xf0\x9f\x98\x80\n");
    DECODES("\0\0\xfe\xff\0\0\0x", "x\n");
    DECODES("\xff\xfe\0\0x\0\0\0", "x\n");
}

TEST(what_is_not_text_is_refused_by_line) {
    REFUSES("x\0y\0", "UTF-16 that lacks its byte-order mark");
    REFUSES("xy\nz\0", "line 2: a NUL");
    REFUSES("\xff\xfex\0\n\0y", "line 2: broken UTF-16");
    REFUSES("\xff\xfe\x3d\xd8x\0", "line 1: broken UTF-16");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(line_ends_become_newlines),
        cmocka_unit_test(marks_are_dropped_and_other_bytes_kept),
        cmocka_unit_test(wide_encodings_become_utf8),
        cmocka_unit_test(what_is_not_text_is_refused_by_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
