#include "sp_base/alloc.h"
#include "sp_engine/session/editor.h"
#include "sp_engine/session/outline.h"
#include "tests/unit/talk.h"
#include "tests/unit/unit.h"

#define MUTANTS 20000
#define LOGIN MARK "0USER a\n" MARK "0PASS b\n"

#define PARENT B(LOGIN MARK "0LIST\n" MARK "0QUIT\n")
#define SOURCES (&(struct havoc_sources){.partner = B(MARK "0HELP\n" MARK "1NOOP\n" MARK "b")})

static bool is_crowded(struct bytes session) {
    struct outline outline;
    outline_read(&outline, session);
    for (const struct beat *beat = outline.beats; beat < outline.beats + outline.count; beat++)
        if (beat->kind == SP_SEND && beat->connection != SP_SIDE && beat->connection)
            return true;
    return false;
}

static bool begins_with_login(struct bytes session) {
    return session.size >= sizeof LOGIN - 1 && memcmp(session.data, LOGIN, sizeof LOGIN - 1) == 0;
}

/* In percent. */
static unsigned share_of(bool (*is_such)(struct bytes), struct editor *editor, bool at_end) {
    struct rng rng = {1};
    uint8_t buffer[2048];
    unsigned count = 0;
    for (int i = 0; i < MUTANTS; i++) {
        struct editor_request request = {PARENT, SOURCES, at_end};
        size_t size = editor_mutate(editor, &rng, &request, buffer, sizeof buffer).size;
        count += is_such((struct bytes){buffer, size});
    }
    return 100 * count / MUTANTS;
}

TEST(a_mutant_fills_from_one_byte_to_all_of_any_room) {
    struct editor *editor = editor_new();
    struct rng rng = {1};
    for (int i = 0; i < MUTANTS; i++) {
        size_t capacity = 1 + i % 80;
        uint8_t buffer[81];
        buffer[capacity] = 0x5a;
        struct editor_request request = {PARENT, SOURCES, i % 2};
        assert_in_range(editor_mutate(editor, &rng, &request, buffer, capacity).size, 1, capacity);
        assert_int_equal(buffer[capacity], 0x5a);
    }
    editor_free(editor);
}

TEST(going_on_from_the_end_mostly_leaves_the_start_alone) {
    struct editor *editor = editor_new();
    unsigned at_end = share_of(begins_with_login, editor, true);
    assert_in_range(at_end, 70, 100);
    assert_in_range(share_of(begins_with_login, editor, false), 1, at_end - 10);
    editor_free(editor);
}

TEST(a_forking_server_seldom_gets_a_second_client) {
    struct editor *editor = editor_new();
    assert_in_range(share_of(is_crowded, editor, false), 5, 50);
    editor_favour_one_client(editor);
    assert_int_equal(share_of(is_crowded, editor, false), 0);
    editor_free(editor);
}

TEST(folding_keeps_messages_pauses_and_the_side) {
    struct outline outline;
    uint8_t out[64];
    outline_read(&outline, B(MARK "1a" MARK "b" MARK "q" MARK "sb" MARK "z" MARK "2c"));
    outline_fold(&outline);
    struct bytes folded = {out, outline_write(&outline, out, sizeof out)};
    assert_true(bytes_equal(folded, B(MARK "0a" MARK "q" MARK "sb" MARK "z" MARK "0c")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mutant_fills_from_one_byte_to_all_of_any_room),
        cmocka_unit_test(going_on_from_the_end_mostly_leaves_the_start_alone),
        cmocka_unit_test(a_forking_server_seldom_gets_a_second_client),
        cmocka_unit_test(folding_keeps_messages_pauses_and_the_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
