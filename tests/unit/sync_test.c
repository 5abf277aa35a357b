#include "sp_engine/output/index.h"
#include "sp_engine/sync/sync.h"
#include "tests/unit/instance.h"

#include <sys/stat.h>

struct reader {
    struct options options;
    struct output *output;
    struct sync *sync;
    uint64_t now_ms;
    size_t appetite; /* Inputs that it takes in one round. */
    bool drops;
    char offered[64], settled[64];
};

static bool take(void *context, struct bytes input, const char *peer, uint32_t id) {
    (void)peer, (void)id;
    struct reader *reader = context;
    if (strlen(reader->offered) == reader->appetite)
        return false;
    strncat(reader->offered, (const char *)input.data, input.size);
    return true;
}

static bool settle(void *context) {
    struct reader *reader = context;
    memcpy(reader->settled, reader->offered, sizeof reader->settled);
    return !reader->drops;
}

static void start(struct reader *reader, const char **foreign) {
    *reader = (struct reader){.options = instance_options("reader", true), .appetite = 60};
    reader->options.sync.foreign_dirs = (struct string_list){foreign, foreign != NULL};
    reader->output = output_open(&reader->options);
    reader->sync = sync_open(&reader->options, reader->output);
}

static void stop(struct reader *reader) {
    sync_close(reader->sync);
    output_close(reader->output);
}

static void expect(struct reader *reader, const char *inputs) {
    reader->offered[0] = reader->settled[0] = 0;
    sync_round(reader->sync, reader->now_ms += 1000, &(struct sync_sink){take, settle, reader});
    assert_string_equal(reader->settled, inputs);
}

/* Runs one of our own instances, which saves each letter as an input. */
static void run_peer(const char *id, bool resume, const char *inputs) {
    struct options options = instance_options(id, resume);
    struct output *output = output_open(&options);
    for (; *inputs; inputs++)
        save(output, SHELF_QUEUE, (char[]){*inputs, 0});
    output_close(output);
}

TEST(each_input_comes_once_even_across_restarts) {
    struct reader reader;
    start(&reader, NULL);
    save(reader.output, SHELF_QUEUE, "own");
    run_peer("one", true, "ab");
    run_peer("two", true, "bc");
    expect(&reader, "abc");
    expect(&reader, "");
    const char *const *dirs;
    assert_int_equal(sync_own_peers(reader.sync, &dirs), 2);
    stop(&reader);
    run_peer("one", true, "d");
    start(&reader, NULL);
    expect(&reader, "d");
    stop(&reader);
}

TEST(a_round_that_is_cut_short_loses_nothing) {
    struct reader reader;
    start(&reader, NULL);
    run_peer("one", true, "abc");
    put_file("out/plain/queue/id:000000", "x");
    put_file("out/plain/queue/id:000001", "y");
    put_file("out/plain/queue/id:000002", "z");
    reader.appetite = 2;
    expect(&reader, "ab");
    expect(&reader, "xy");
    expect(&reader, "cz");
    stop(&reader);
}

TEST(what_the_sink_dropped_comes_again) {
    struct reader reader;
    start(&reader, NULL);
    run_peer("one", true, "ab");
    reader.drops = true;
    expect(&reader, "ab");
    reader.drops = false;
    expect(&reader, "ab");
    stop(&reader);
}

TEST(peers_that_start_anew_are_read_anew) {
    struct reader reader;
    start(&reader, NULL);
    run_peer("one", true, "ab");
    put_file("out/plain/queue/id:000000,time:1", "x");
    expect(&reader, "abx");
    run_peer("one", false, "cde");
    disk_remove("out/plain/queue", "id:000000,time:1");
    put_file("out/plain/queue/id:000000,time:2", "y");
    expect(&reader, "cdey");
    stop(&reader);
}

TEST(a_file_that_shows_after_its_index_line_is_not_lost) {
    struct reader reader;
    start(&reader, NULL);
    run_peer("one", true, "abc");
    const char *late = "id:000001,src:000000,time:0,execs:0,op:b";
    disk_move("out/one/queue", late, ".", "late");
    expect(&reader, "ac");
    stop(&reader);
    start(&reader, NULL);
    disk_move(".", "late", "out/one/queue", late);
    expect(&reader, "");
    reader.now_ms += 60000;
    expect(&reader, "bc");
    stop(&reader);
}

TEST(an_index_line_that_is_on_its_way_is_waited_for) {
    struct reader reader;
    start(&reader, NULL);
    run_peer("one", true, "a");
    struct stat info;
    assert_int_equal(stat("out/one/" INDEX_FILE, &info), 0);
    disk_append("out/one", INDEX_FILE, (struct bytes){(const uint8_t *)"\0\0\0\n", 4});
    expect(&reader, "a");
    assert_int_equal(truncate("out/one/" INDEX_FILE, info.st_size), 0);
    put_file("out/one/queue/id:000001,b", "b");
    disk_append("out/one", INDEX_FILE, text_bytes("0000000000000002 id:0000"));
    expect(&reader, "");
    disk_append("out/one", INDEX_FILE, text_bytes("01,b\n"));
    expect(&reader, "b");
    stop(&reader);
}

TEST(odd_entries_are_passed_over) {
    struct reader reader;
    start(&reader, NULL);
    run_peer("one", true, "");
    put_file("secret", "s");
    disk_append("out/one", INDEX_FILE,
                text_bytes("junk\n0000000000000002 id:000000/../../../../secret\n"));
    put_file("out/plain/queue/id:000000,empty", "");
    put_file("out/plain/queue/id:000001,folder/file", "f");
    assert_int_equal(mkfifo("out/plain/queue/id:000002,pipe", 0600), 0);
    put_file("out/plain/queue/id:000003,large", "x");
    assert_int_equal(truncate("out/plain/queue/id:000003,large", 65), 0);
    put_file("out/plain/queue/id:000009,after a gap", "a");
    expect(&reader, "a");
    expect(&reader, "");
    disk_append("out/plain/queue", "id:000000,empty", text_bytes("b"));
    expect(&reader, "b");
    stop(&reader);
}

TEST(a_foreign_corpus_may_have_any_names_and_appear_late) {
    struct reader reader;
    start(&reader, (const char *[]){"corpus"});
    expect(&reader, "");
    put_file("corpus/zz", "z");
    expect(&reader, "z");
    put_file("corpus/aa", "a");
    expect(&reader, "a");
    expect(&reader, "");
    stop(&reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(each_input_comes_once_even_across_restarts),
        scratch_test(a_round_that_is_cut_short_loses_nothing),
        scratch_test(what_the_sink_dropped_comes_again),
        scratch_test(peers_that_start_anew_are_read_anew),
        scratch_test(a_file_that_shows_after_its_index_line_is_not_lost),
        scratch_test(an_index_line_that_is_on_its_way_is_waited_for),
        scratch_test(odd_entries_are_passed_over),
        scratch_test(a_foreign_corpus_may_have_any_names_and_appear_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
