#include "sp_base/alloc.h"
#include "sp_engine/options/table.h"
#include "tests/unit/unit.h"

#include <string.h>

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})
#define NOTHING ((char *[]){NULL})
#define BASIC(...) WORDS("afl-fuzz", "-i", "in", "-o", "out", __VA_ARGS__)

static struct options options;
static struct options_reading result;

static int forget(void **state) {
    (void)state;
    options_free(&options);
    free(result.error);
    names_free(&result.notes);
    return 0;
}

static void parse(char **argv, char **environment) {
    int argc = 0;
    while (argv[argc])
        argc++;
    forget(NULL);
    result = options_read(&options, argc, argv, environment);
}

static void accept(char **argv, char **environment) {
    parse(argv, environment);
    assert_string_equal(result.error ? result.error : "", "");
}

static void assert_holds(const char *text, const char *part) {
    if (!text || !strstr(text, part))
        fail_msg("'%s' is not in '%s'", part, text ? text : "(nothing)");
}

TEST(values_may_be_glued_and_the_target_ends_the_flags) {
    accept(WORDS("afl-fuzz", "-Sone", "-i-", "-oD", "-mnone", "-dNt5000+", "t", "-x", "-5"),
           NOTHING);
    assert_true(options.seeds.must_resume);
    assert_string_equal(options.output.id, "one");
    assert_true(options.target.keep_input_file && options.timeout_is_ceiling);
    assert_int_equal(options.target.timeout_ms, 5000);
    assert_string_equal(options.target.argv[1], "-x");
    assert_int_equal(options.mutation.dictionaries.count, 0);
}

TEST(units_are_applied) {
    accept(
        BASIC("-m", "2G", "-V", "90", "-G", "4k", "-M", "main:1/3", "t"),
        WORDS("AFL_SP_EPOCH=1.5m", "AFL_SYNC_TIME=2", "AFL_SP_MEMORY=64", "AFL_CRASH_EXITCODE=-1"));
    assert_int_equal(options.target.memory_limit, UINT64_C(2) << 30);
    assert_int_equal(options.stop.after_ms, 90000);
    assert_int_equal(options.mutation.max_size, 4096);
    assert_int_equal(options.inference.epoch_ms, 90000);
    assert_int_equal(options.sync.interval_ms, 120000);
    assert_int_equal(options.inference.memory_limit, 64 << 20);
    assert_int_equal(options.target.crash_exit_code, 255);
    assert_string_equal(options.output.id, "main");
}

TEST(a_switch_is_on_even_at_zero_but_not_when_empty) {
    accept(BASIC("t"), WORDS("AFL_NO_UI=0", "AFL_AUTORESUME="));
    assert_true(options.no_ui);
    assert_false(options.seeds.auto_resume);
}

TEST(a_flag_beats_a_variable) {
    accept(BASIC("-G", "10", "t"), WORDS("AFL_INPUT_LEN_MAX=99"));
    assert_int_equal(options.mutation.max_size, 10);
}

TEST(feedback_lists_and_globs) {
    accept(BASIC("t"), WORDS("AFL_SP_FEEDBACK=max, set", "AFL_SP_EXCLUDE=a*, ,b.c "));
    assert_int_equal(options.inference.kinds, 1 << FEEDBACK_MAX | 1 << FEEDBACK_SET);
    assert_int_equal(options.inference.exclude.count, 2);
    assert_string_equal(options.inference.exclude.items[1], "b.c");
    accept(BASIC("t"), WORDS("AFL_SP_FEEDBACK=none"));
    assert_int_equal(options.inference.kinds, 0);
    accept(BASIC("t"), WORDS("AFL_SP_FEEDBACK=random"));
    assert_true(options.inference.random && options.inference.kinds == ALL_FEEDBACK_KINDS);
}

TEST(malformed_flags_are_named) {
    static char *const cases[][2] = {
        {"-t", "4"},    {"-t", "1x"}, {"-t", "10++"}, {"-t", ""},
        {"-m", "1"},    {"-m", "5X"}, {"-V", "-1"},   {"-E", "99999999999999999999"},
        {"-s", "0x"},   {"-G", "0"},  {"-S", "a/b"},  {"-S", "addseeds"},
        {"-M", ":1/2"}, {"-j", "0"},  {"-e", "../x"}, {"-m", "99999999999999999T"}};
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        parse(BASIC(cases[i][0], cases[i][1], "t"), NOTHING);
        assert_holds(result.error, cases[i][0]);
        assert_holds(result.error, "\n    Give ");
    }
}

TEST(malformed_variables_are_named) {
    static char *const cases[] = {"AFL_SP_EPOCH=0",       "AFL_SP_EPOCH=5x",
                                  "AFL_SP_FEEDBACK=maxx", "AFL_SP_FEEDBACK=none,max",
                                  "AFL_SP_FEEDBACK=,",    "AFL_SP_RULES=Paper",
                                  "AFL_KILL_SIGNAL=99",   "IJON_SCHEDULE_MAXMAP=101"};
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        parse(BASIC("t"), WORDS(cases[i]));
        char *name = must(strndup(cases[i], strcspn(cases[i], "=")));
        assert_holds(result.error, name);
        free(name);
    }
    parse(WORDS("afl-fuzz", "--help"), WORDS(cases[0]));
    assert_true(!result.error && result.request == OPTIONS_HELP);
}

TEST(conflicts_and_gaps_are_refused) {
    char **cases[] = {BASIC("-n", "-S", "a", "t"),
                      BASIC("-j2", "-f", "x", "t"),
                      BASIC("-M", "a", "-S", "b", "t"),
                      BASIC("-g9", "-G8", "t"),
                      BASIC("--"),
                      BASIC("-t"),
                      BASIC("--nonsense", "t"),
                      BASIC("-*", "t"),
                      WORDS("afl-fuzz", "-i", "in", "t"),
                      WORDS("afl-fuzz", "-o", "out", "t")};
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        parse(cases[i], NOTHING);
        assert_non_null(result.error);
    }
}

TEST(what_has_no_effect_shares_one_line) {
    accept(BASIC("-c0", "-p", "rare", "-L", "-1", "-l2AT", "-Z", "t"),
           WORDS("AFL_FAST_CAL=1", "AFL_STATSD_PORT=1", "AFL_SKIP_CPUFREQ=1"));
    assert_int_equal(result.notes.count, 1);
    assert_holds(result.notes.items[0], "AFL_FAST_CAL AFL_STATSD* -c -p -L -l -Z");
}

TEST(what_is_refused_names_another_way) {
    parse(BASIC("-U", "t"), NOTHING);
    assert_holds(result.error, "-U is not supported");
    assert_holds(result.error, "afl-sp-cc");
    parse(BASIC("t"), WORDS("AFL_PYTHON_MODULE=m"));
    assert_holds(result.error, "AFL_CUSTOM_MUTATOR_LIBRARY");
}

TEST(mistyped_names_get_a_suggestion) {
    accept(BASIC("t"), WORDS("AFL_SP_EPOHC=1", "AFL_SP_INSTRUMENT=edges", "AFL_SP_INTERNAL_X=1",
                             "AFLSP_FEEDBACK=none", "AFL_SP_COMPLETELY_ELSE=1", "PATH=/bin"));
    assert_int_equal(result.notes.count, 3);
    assert_holds(result.notes.items[0], "Did you mean AFL_SP_EPOCH?");
    assert_holds(result.notes.items[1], "Did you mean AFL_SP_FEEDBACK?");
    assert_holds(result.notes.items[2], "--help");
}

TEST(an_unknown_afl_variable_is_named_unless_that_is_turned_off) {
    accept(BASIC("t"), WORDS("AFL_NEVER_HEARD_OF=1"));
    assert_int_equal(result.notes.count, 1);
    assert_holds(result.notes.items[0], "AFL_NEVER_HEARD_OF is not known");
    accept(BASIC("t"), WORDS("AFL_NEVER_HEARD_OF=1", "AFL_IGNORE_UNKNOWN_ENVS=1"));
    assert_int_equal(result.notes.count, 0);
}

/* The parsers trust the table to give them a field of the right width. */
TEST(every_number_fits_its_field) {
    for (const struct option_def *def = option_table; def < option_table + option_count; def++)
        if (def->max)
            assert_true(def->size == 8 || (def->size == 4 && def->max <= INT32_MAX));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_may_be_glued_and_the_target_ends_the_flags),
        cmocka_unit_test(units_are_applied),
        cmocka_unit_test(a_switch_is_on_even_at_zero_but_not_when_empty),
        cmocka_unit_test(a_flag_beats_a_variable),
        cmocka_unit_test(feedback_lists_and_globs),
        cmocka_unit_test(malformed_flags_are_named),
        cmocka_unit_test(malformed_variables_are_named),
        cmocka_unit_test(conflicts_and_gaps_are_refused),
        cmocka_unit_test(what_has_no_effect_shares_one_line),
        cmocka_unit_test(what_is_refused_names_another_way),
        cmocka_unit_test(mistyped_names_get_a_suggestion),
        cmocka_unit_test(an_unknown_afl_variable_is_named_unless_that_is_turned_off),
        cmocka_unit_test(every_number_fits_its_field),
    };
    return cmocka_run_group_tests(tests, NULL, forget);
}
