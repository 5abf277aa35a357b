#include "sp_base/alloc.h"
#include "sp_engine/change/diff.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEAD "--- a/f.c\n+++ b/f.c\n"
#define HUNK "@@ -1 +1 @@\n-x\n+y\n"

static void put_version(FILE *out, const struct file_version *version, const char *end) {
    fputs(version->path ? version->path : "none", out);
    for (size_t i = 0; i < version->line_count; i++)
        fprintf(out, " %s%u", version->lines[i].is_gap ? "^" : "", version->lines[i].number);
    fputs(end, out);
}

static void check(const char *data, size_t size, const char *expected, const char *cause) {
    char *error = NULL, *text = NULL;
    struct change *change = diff_read((const uint8_t *)data, size, &error);
    FILE *out = open_memstream(&text, &size);
    for (size_t i = 0; change && i < change->file_count; i++) {
        put_version(out, &change->files[i].before, " > ");
        put_version(out, &change->files[i].after, ";");
    }
    fclose(out);
    if (expected)
        assert_string_equal(change ? text : error, expected);
    else if (!error || !strstr(error, cause))
        fail_msg("'%s' lacks '%s'", error ? error : text, cause);
    diff_free(change);
    free(error);
    free(text);
}

#define READS(data, expected) check(data, sizeof(data) - 1, expected, NULL)
#define REFUSES(data, cause) check(data, sizeof(data) - 1, NULL, cause)

TEST(a_gap_is_where_nothing_takes_the_place_of_lines) {
    READS(HEAD "@@ -4,5 +4,5 @@ f()\n a\n-b\n c\n-d\n+D\n e\n+f\n", "f.c 5 7 ^9 > f.c ^5 6 8;");
    READS(HEAD "@@ -1 +0,0 @@\n-a\n@@ -5,0 +5,2 @@\n+b\n+c\n", "f.c 1 ^6 > f.c ^1 5 6;");
}

TEST(content_is_never_taken_for_a_header) {
    READS(HEAD "@@ -1,2 +1,2 @@\n--- a/g.c\n-- \n+++ b/g.c\n+@@ -1 +1 @@\n-- \n2.39\n",
          "f.c 1 2 > f.c 1 2;");
    READS(HEAD "@@ -1,2 +1,2 @@\n\n-a\rb\n\\ No newline at end of file\n+a\0b\n\\ No newline",
          "f.c 2 > f.c 2;");
    READS("From 1 Mon\n\n--- so\n@@ -1 +1 @@\n---\n" HEAD HUNK, "f.c 1 > f.c 1;");
}

TEST(prefixes_dates_and_quotes_leave_the_names) {
    READS("--- \"a/\\303\\244\\t\\\"\"\n+++ \"b/\\303\\244\\t\\\"\"\n" HUNK, "ä\t\" 1 > ä\t\" 1;");
    READS("--- x.orig/s/f g  2020-01-02 03:04:05\n+++ x/s/f g\t(working copy)\n" HUNK,
          "s/f g 1 > s/f g 1;");
    READS("--- s/f.c.orig\n+++ s/f.c\n" HUNK, "s/f.c.orig 1 > s/f.c 1;");
    READS("--- /dev/null\n+++ x/n.c\n@@ -0,0 +1 @@\n+a\n--- x.orig/f.c\n+++ x/f.c\n" HUNK,
          "none > n.c 1;f.c 1 > f.c 1;");
    READS("--- a/f.c\t1970-01-01 00:00:00\n+++ b/f.c\t1970-01-01 00:00:00\n" HUNK,
          "f.c 1 > f.c 1;");
}

TEST(a_later_patch_moves_the_lines_of_an_earlier_one) {
    READS(HEAD "@@ -5 +5,2 @@\n-a\n+b\n+c\n" HEAD "@@ -0,0 +1,2 @@\n+d\n+e\n@@ -9 +11 @@\n-f\n+g\n",
          "f.c ^1 5 8 > f.c 1 2 7 8 11;");
}

TEST(nothing_is_an_empty_change) {
    READS("", "");
    READS("\xef\xbb\xbf\r\n \n", "");
    READS("Binary files a/x and b/x differ\n", "");
}

TEST(refusals_name_the_line) {
    REFUSES(HEAD "@@ -1,2 +1,2 @@\n-x\n+y\n", "line 3: the diff ends in the middle");
    REFUSES(HEAD "@@ -1,2 +1,2 @@\n-x\n+y\ndiff --git a/g b/g\n", "line 6: a line of the hunk");
    REFUSES(HEAD "@@ -1 +1,2 @@\n-x\n-y\n", "line 5: the hunk above does not have");
    REFUSES(HEAD HUNK "+z\n", "line 6: the hunk above is longer");
    REFUSES(HEAD HUNK HUNK, "line 7: this hunk does not come after");
    REFUSES(HEAD "@@ -1 +99999999999999999999 @@\n", "line 3: a hunk should begin");
    REFUSES(HEAD "@@ -0,1 +1 @@\n", "line 3: a hunk should begin");
    REFUSES(HEAD, "a hunk should begin");
    REFUSES(HUNK, "line 1: no lines with --- and +++");
    REFUSES("diff --git a/f b/f\n--- a/f\n", "a line with +++ should follow");
    REFUSES("--- \"a/f\n+++ \"b/\\0\"\n" HUNK, "badly quoted");
    REFUSES("int main;\n", "line 1: no unified diff");
    REFUSES("\0\0\0", "not plain text");
}

TEST(a_child_shares_the_fates) {
    char *error;
    struct change *change = diff_read((const uint8_t *)HEAD HUNK, strlen(HEAD HUNK), &error);
    assert_int_equal(change->fate_count, 1);
    assert_int_equal(change->fates[0], FATE_NOT_BUILT);
    pid_t child = fork();
    if (child == 0) {
        change_raise_fate(change, 0, FATE_RAN);
        _exit(0);
    }
    waitpid(child, NULL, 0);
    change_raise_fate(change, 0, FATE_NOT_RUN);
    assert_int_equal(change->fates[0], FATE_RAN);
    diff_free(change);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gap_is_where_nothing_takes_the_place_of_lines),
        cmocka_unit_test(content_is_never_taken_for_a_header),
        cmocka_unit_test(prefixes_dates_and_quotes_leave_the_names),
        cmocka_unit_test(a_later_patch_moves_the_lines_of_an_earlier_one),
        cmocka_unit_test(nothing_is_an_empty_change),
        cmocka_unit_test(refusals_name_the_line),
        cmocka_unit_test(a_child_shares_the_fates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
