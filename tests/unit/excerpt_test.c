#include "sp_abi/session.h"
#include "sp_base/alloc.h"
#include "sp_report/explain/excerpt.h"
#include "tests/unit/unit.h"

/* Of the second of three rows. An input may be NULL. */
static void assert_excerpt(const char *above, const char *own, const char *below, size_t offset,
                           const char *text) {
    const char *inputs[] = {above, own, below};
    struct sighting sightings[3];
    const struct sighting *rows[3];
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        sightings[i] = (struct sighting){.input = (uint8_t *)inputs[i],
                                         .input_size = inputs[i] ? strlen(inputs[i]) : 0};
        rows[i] = &sightings[i];
    }
    struct excerpt excerpt = excerpt_of(rows, ARRAY_LEN(rows), 1);
    assert_string_equal(excerpt.text, text);
    assert_int_equal(excerpt.offset, offset);
    free(excerpt.text);
}

TEST(a_step_of_a_chain_shows_what_it_adds) {
    assert_excerpt("USER a\n", "USER a\nPASS \"\n", "USER a\nPASS \"\nLIST\n", 7,
                   "\"PASS \\\"\\n\"");
}

TEST(an_input_without_a_neighbour_is_shown_from_its_start) {
    assert_excerpt(NULL, "hello", NULL, 0, "\"hello\"");
    assert_excerpt("hello", "hello", "hello", 0, "\"hello\"");
}

TEST(both_differences_are_shown_if_they_fit) {
    assert_excerpt("\1\7", "\1\2\3\4", "\1\2\3\7", 1, "02 03 04");
    assert_excerpt("\1\7", "\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\2",
                   "\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\3", 18, "02");
}

TEST(a_session_is_shown_from_the_event_that_differs) {
    assert_excerpt("HI" SP_EVENT_MARK "1GET a", "HI" SP_EVENT_MARK "1GET b" SP_EVENT_MARK "a", NULL,
                   2, "1:\"GET b\" close:0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_of_a_chain_shows_what_it_adds),
        cmocka_unit_test(an_input_without_a_neighbour_is_shown_from_its_start),
        cmocka_unit_test(both_differences_are_shown_if_they_fit),
        cmocka_unit_test(a_session_is_shown_from_the_event_that_differs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
