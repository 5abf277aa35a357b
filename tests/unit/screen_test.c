#include "sp_base/alloc.h"
#include "sp_engine/output/status_sum.h"
#include "sp_report/figures.h"
#include "sp_report/screen.h"
#include "tests/unit/unit.h"

#include <string.h>

static const struct options options = {
    .output = {.banner = "a\033[2J\nb", .id = "default", .dir = "out"}};

static const struct status busy = {
    .totals = {.run_ms = UINT64_MAX, .executions = UINT64_MAX},
    .session_executions = 100,
    .target = {.rewinds = true},
    .edges_found = 40,
    .saved_crashes = 1,
    .inferring = true,
    .epoch = 3,
    .feedbacks = {{"rvcf(row, column)", "live", 10, 1000, 2, 0.5},
                  {"set(\033]0;title\a)", "saturated", 9, 50, 0, 0.1}},
    .feedback_count = 2};

static char *render(int columns, int rows) {
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    screen_render(out, &(struct screen_frame){&options, &busy, 1e6, false}, columns, rows);
    fclose(out);
    return text;
}

TEST(the_panel_fits_any_terminal_and_holds_only_text) {
    for (int columns = 1; columns < 130; columns++)
        for (int rows = -1; rows < 26; rows++) {
            char *text = render(columns, rows);
            int lines = 0;
            for (const char *line = text, *end; (end = strstr(line, "\033[K\n")); line = end + 4) {
                assert_true(end - line < columns);
                assert_int_equal(strcspn(line, "\033\n\a"), end - line);
                lines++;
            }
            assert_true(lines <= MAX(rows, 0));
            free(text);
        }
}

TEST(a_small_terminal_still_names_the_feedbacks) {
    char *text = render(40, 8);
    assert_non_null(strstr(text, "epoch 3"));
    assert_non_null(strstr(text, "rvcf(row, column)"));
    free(text);
}

TEST(eighty_columns_cut_no_word) {
    char *text = render(80, 24);
    assert_non_null(strstr(text, " saturated"));
    assert_non_null(strstr(text, ": run longer"));
    free(text);
}

TEST(the_title_gives_the_mode) {
    char *text = render(80, 1);
    assert_non_null(strstr(text, "(default)  rewind "));
    free(text);
}

TEST(figures_round_into_the_next_unit) {
    assert_string_equal(figure_count(9999).text, "9999");
    assert_string_equal(figure_count(12345).text, "12.3k");
    assert_string_equal(figure_count(999999).text, "1.00M");
    assert_string_equal(figure_time(59999).text, "59.9s");
    assert_string_equal(figure_time(3600000 + 120000).text, "1h02m");
}

TEST(instances_add_their_work_but_not_their_edges) {
    struct status sum = {0}, other = busy;
    other.feedbacks[1] = (struct feedback_status){"max(depth)", "live", 1, 5, 0, 0.4};
    status_add(&sum, &busy);
    status_add(&sum, &other);
    assert_int_equal(sum.session_executions, 200);
    assert_int_equal(sum.saved_crashes, 2);
    assert_int_equal(sum.edges_found, 40);
    assert_int_equal(sum.feedback_count, 3);
    assert_int_equal(sum.feedbacks[0].executions, 2000);
    assert_string_equal(sum.feedbacks[1].name, "max(depth)");
    assert_float_equal(sum.feedbacks[1].share, 0.2, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_panel_fits_any_terminal_and_holds_only_text),
        cmocka_unit_test(a_small_terminal_still_names_the_feedbacks),
        cmocka_unit_test(eighty_columns_cut_no_word),
        cmocka_unit_test(the_title_gives_the_mode),
        cmocka_unit_test(figures_round_into_the_next_unit),
        cmocka_unit_test(instances_add_their_work_but_not_their_edges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
