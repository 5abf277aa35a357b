#include "sp_base/alloc.h"
#include "sp_engine/change/diff.h"
#include "sp_report/ci/files.h"
#include "tests/unit/unit.h"

#include <string.h>

/* A file's lines are a letter each, in the order of enum line_fate; '.' is not changed. */
#define LETTERS "bcunR"

static struct change *change_of(size_t count, const char *const *names, const char *const *lines) {
    char *diff, *error;
    size_t size, next = 0;
    FILE *out = open_memstream(&diff, &size);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "--- a/%s\n+++ b/%s\n@@ -1,%zu +1,%zu @@\n", names[i], names[i],
                strlen(lines[i]), strlen(lines[i]));
        for (const char *at = lines[i]; *at; at++)
            fputs(*at == '.' ? " x\n" : "-x\n+y\n", out);
    }
    fclose(out);
    struct change *change = diff_read((uint8_t *)diff, size, &error);
    for (size_t i = 0; i < count; i++)
        for (const char *at = lines[i]; *at; at++)
            if (*at != '.')
                change_raise_fate(change, next++, strchr(LETTERS, *at) - LETTERS);
    free(diff);
    return change;
}

static char *written(char *(*make)(const struct ci_job *), const struct change *change,
                     uint64_t executions) {
    struct fates fates = fates_describe(change, executions);
    struct ci_suite suite = {"harness", "harness", {.ruling = RULING_PASSED}, NULL};
    char *text = make(&(struct ci_job){&suite, 1, &fates});
    fates_free(&fates);
    return text;
}

static void says(char *(*make)(const struct ci_job *), const struct change *change,
                 uint64_t executions, const char *words) {
    char *text = written(make, change, executions);
    if (!strstr(text, words))
        fail_msg("'%s' lacks '%s'", text, words);
    free(text);
}

TEST(each_fate_is_told_apart) {
    struct change *change =
        change_of(5, (const char *[]){"good.c", "<half>`.c", "notes", "macros.h", "vague.c"},
                  (const char *[]){"RRcR.Rc", ".Rnnc.nuR", "bb", "c", "u"});
    says(ci_markdown, change, 1,
         "Changed lines with code: 11, of which 6 ran and 3 did not.\n\n"
         "- `` <half>`.c ``\n  - **Not run:** 3-4, 7\n  - Ran: 2, 9\n  - Unknown: 8\n"
         "- `good.c`\n  - Ran: 1-4, 6\n- `vague.c`\n  - Unknown: 1\n\n");
    says(ci_markdown, change, 1, "what is not built: 2, in `notes`.");
    says(ci_markdown, change, 1, "macros: 4, in `` <half>`.c, good.c, macros.h ``.");
    says(ci_junit, change, 1, "tests=\"6\" failures=\"0\" errors=\"0\" skipped=\"5\"");
    says(ci_junit, change, 1, "name=\"&#60;half&#62;`.c\"><skipped message=\"Not run: 3-4, 7\"/>");
    says(ci_junit, change, 1, "name=\"good.c\"><system-out>Ran: 1-4, 6\nWithout code: 3, 7\n");
    says(ci_junit, change, 1, "name=\"vague.c\"><skipped message=\"Unknown: 1\"/>");
    diff_free(change);
}

TEST(without_a_run_nothing_is_called_unbuilt) {
    struct change *change = change_of(1, (const char *[]){"f.c"}, (const char *[]){"bb"});
    says(ci_junit, change, 0, "tests=\"1\" failures=\"0\" errors=\"0\" skipped=\"1\"");
    says(ci_junit, change, 0, "The changed lines (2) were not run");
    says(ci_junit, change, 1, "No changed line ran: no target has code from");
    diff_free(change);
}

TEST(the_summary_of_a_huge_change_is_bounded) {
    enum { FILES = 400, LINES = 900 };
    const char *names[FILES], *lines[FILES];
    char pattern[LINES + 1] = {0}, ticks[3000] = {0};
    memset(ticks, '`', sizeof ticks - 1);
    for (size_t i = 0; i < LINES; i++)
        pattern[i] = "Rnu"[i % 3];
    for (size_t i = 0; i < FILES; i++) {
        names[i] = xformat("%s%zu", ticks, i);
        lines[i] = pattern;
    }
    struct change *change = change_of(FILES, names, lines);
    char *text = written(ci_markdown, change, 1);
    assert_in_range(strlen(text), 1, 1 << 19);
    assert_non_null(strstr(text, "56, 59 and more\n"));
    assert_non_null(strstr(text, "300 more files"));
    for (size_t i = 0; i < FILES; i++)
        free((char *)names[i]);
    free(text);
    diff_free(change);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fate_is_told_apart),
        cmocka_unit_test(without_a_run_nothing_is_called_unbuilt),
        cmocka_unit_test(the_summary_of_a_huge_change_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
