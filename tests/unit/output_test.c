#include "sp_engine/output/index.h"
#include "sp_engine/output/naming.h"
#include "sp_engine/output/stats.h"
#include "tests/unit/instance.h"

static struct options options;

static struct output *open_default(bool resume) {
    options = instance_options("default", resume);
    return output_open(&options);
}

static void assert_queue(struct output *output, const char *contents) {
    assert_int_equal(output_count(output, SHELF_QUEUE), strlen(contents));
    for (uint32_t id = 0, named; contents[id]; id++) {
        const char *path = output_path(output, SHELF_QUEUE, id);
        assert_non_null(naming_id(basename(path), &named));
        assert_int_equal(named, id);
        assert_file(path, (char[]){contents[id], 0});
    }
}

static void assert_name(enum shelf shelf, struct origin origin, const char *extension,
                        const char *expected) {
    char *name = naming_make(shelf, 7, &origin, 6, extension);
    assert_string_equal(name, expected);
    free(name);
}

TEST(names_have_afls_form) {
    struct origin found = {
        .parent = 3, .operation = "havoc", .time_ms = 5, .executions = 9, .new_edge = true};
    assert_name(SHELF_QUEUE, found, "png", "id:000007,src:000003,time:5,execs:9,op:havoc,+cov.png");
    assert_name(SHELF_CRASHES, found, NULL, "id:000007,sig:06,src:000003,time:5,execs:9,op:havoc");
    assert_name(SHELF_QUEUE, (struct origin){.peer = "origami", .parent = 2}, NULL,
                "id:000007,sync:Origami,src:000002");
    assert_name(SHELF_QUEUE, (struct origin){.seed_name = "in/id:000001,orig:a.png"}, "png",
                "id:000007,time:0,execs:0,orig:a.png");
    assert_name(SHELF_QUEUE, (struct origin){.seed_name = "a,b:$(c)\n'\""}, NULL,
                "id:000007,time:0,execs:0,orig:a_b___c____");
}

TEST(a_pruned_queue_is_renumbered_and_strays_are_adopted) {
    put_file("out/default/queue/id:000001,x", "a");
    put_file("out/default/queue/id:000004,x", "b");
    put_file("out/default/queue/id:000004,y", "d");
    put_file("out/default/queue/id:1000000,x", "c");
    put_file("out/default/queue/mine", "e");
    put_file("out/default/queue/folder/file", "kept");
    put_file("out/default/queue/.partial.1", "half");
    for (int time = 0; time < 2; time++) {
        struct output *output = open_default(true);
        assert_queue(output, "abcde");
        output_close(output);
    }
    assert_false(disk_has("out/default/queue", "folder"));
    assert_false(disk_has("out/default/queue", ".partial.1"));
}

TEST(crashes_keep_their_numbers) {
    put_file("out/default/crashes/id:000003,sig:11", "old");
    put_file("out/default/crashes/notes.txt", "mine");
    struct output *output = open_default(true);
    assert_null(output_path(output, SHELF_CRASHES, 0));
    assert_file(output_path(output, SHELF_CRASHES, 3), "old");
    assert_int_equal(save(output, SHELF_CRASHES, "new"), 4);
    assert_file("out/default/crashes/notes.txt", "mine");
    output_close(output);
}

TEST(a_resume_that_afl_left_half_done_is_finished) {
    put_file("out/default/_resume/id:000000,a", "a");
    put_file("out/default/_resume/id:000001,b", "b");
    assert_true(dir_make("out/default/queue"));
    assert_int_equal(link("out/default/_resume/id:000000,a", "out/default/queue/id:000000,a"), 0);
    struct output *output = open_default(true);
    assert_queue(output, "ab");
    assert_false(disk_has("out/default", "_resume"));
    output_close(output);
}

TEST(a_classic_folder_is_continued_where_it_is) {
    put_file("out/queue/id:000000,orig:a", "a");
    put_file("out/plot_data", "# unix_time, cycles_done\n1, 2\n");
    put_file("out/fuzzer_stats", "start_time        : 100\nlast_update       : 160\n"
                                 "execs_done        : 500\npaths_found       : 3\n"
                                 "execs_since_crash : 20\n");
    struct output *output = open_default(true);
    struct totals totals;
    assert_true(output_resumed(output, &totals));
    assert_int_equal(totals.run_ms, 60000);
    assert_int_equal(totals.found, 3);
    assert_int_equal(totals.executions_at_crash, 480);
    assert_queue(output, "a");
    assert_true(disk_has("out", "earlier") && !disk_has("out", "default"));
    output_close(output);
}

TEST(setting_aside_goes_on_after_a_kill) {
    put_file("out/default/.moving/crashes/id:000000,x", "crash");
    put_file("out/default/queue/id:000000,x", "entry");
    struct output *output = open_default(true);
    assert_queue(output, "");
    output_close(output);
    struct names kept;
    assert_true(dir_walk("out/default/earlier", &kept));
    assert_int_equal(kept.count, 2);
    assert_file(kept.items[0], "crash");
    assert_file(kept.items[1], "entry");
    names_free(&kept);
}

TEST(totals_come_back_as_they_were_written) {
    struct status status = {.totals = {1234, 99, 3, 2, 7, 5, 1001, 1002, 1003, 90, 8, {50, 100}},
                            .edges_found = 50,
                            .target.edge_count = 100};
    struct output *output = open_default(true);
    save(output, SHELF_QUEUE, "a");
    output_update(output, &status, true);
    status.totals.edge_record.is_watched = false;
    output_close(output);
    struct totals totals;
    output = open_default(true);
    assert_true(output_resumed(output, &totals));
    assert_memory_equal(&totals, &status.totals, sizeof totals);
    output_close(output);
}

TEST(damaged_stats_give_what_they_can) {
    struct totals totals;
    assert_false(stats_parse(text_bytes("xcycles_done : 1\ncycles_done : 4\nexecs_done : -5\n"
                                        "run_time : 99999999999999999999\nlast_hang : 12"),
                             &totals));
    assert_memory_equal(&totals, &(struct totals){.cycles = 4}, sizeof totals);
}

static uint8_t *read_index(size_t *size) {
    return must(file_read("out/default/" INDEX_FILE, 4096, size, NULL));
}

TEST(an_index_cut_anywhere_is_mended) {
    struct output *output = open_default(true);
    save(output, SHELF_QUEUE, "a");
    save(output, SHELF_QUEUE, "b");
    output_close(output);
    size_t size, mended_size;
    uint8_t *whole = read_index(&size);
    for (size_t cut = INDEX_HEADER_SIZE; cut < size; cut += 7) {
        assert_int_equal(truncate("out/default/" INDEX_FILE, (off_t)cut), 0);
        output_close(open_default(true));
        uint8_t *mended = read_index(&mended_size);
        assert_string_equal((char *)mended, (char *)whole);
        free(mended);
    }
    free(whole);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_have_afls_form),
        scratch_test(a_pruned_queue_is_renumbered_and_strays_are_adopted),
        scratch_test(crashes_keep_their_numbers),
        scratch_test(a_resume_that_afl_left_half_done_is_finished),
        scratch_test(a_classic_folder_is_continued_where_it_is),
        scratch_test(setting_aside_goes_on_after_a_kill),
        scratch_test(totals_come_back_as_they_were_written),
        cmocka_unit_test(damaged_stats_give_what_they_can),
        scratch_test(an_index_cut_anywhere_is_mended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
