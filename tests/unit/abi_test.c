/* Targets outlive the fuzzer that they were built for. If a number here has to change after a
 * release, so does the version in sp_abi/signatures.h. */
#include "sp_abi/sha1.h"
#include "sp_abi/shared.h"
#include "sp_abi/signatures.h"
#include "sp_abi/unit.h"
#include "tests/unit/unit.h"

#include <string.h>

#define AT(type, member, offset) assert_int_equal(offsetof(struct type, member), offset)
#define SIZE(type, size) assert_int_equal(sizeof(struct type), size)

TEST(the_layout_is_that_of_its_version) {
    assert_string_equal(SP_NATIVE_SIGNATURE, "##SIG_AFL_SP_ABI_2##");
    SIZE(sp_shared, 367460352);
    AT(sp_shared, registry, 2686976);
    AT(sp_shared, work, 276496384);
    AT(sp_shared, input_bytes, 367460352);
    SIZE(sp_control, 2634800);
    AT(sp_control, doomed_beat, 32);
    AT(sp_control, plan, 56);
    AT(sp_control, focus, 80);
    AT(sp_control, checksums, 88);
    AT(sp_control, loans, 152);
    AT(sp_loans, tokens, 4612);
    AT(sp_control, memory_limit, 8864);
    AT(sp_control, stdin_inode, 8872);
    AT(sp_control, max_input_size, 8880);
    AT(sp_control, never_unlink, 8888);
    AT(sp_control, fork_early, 8889);
    AT(sp_control, judge_exits, 8890);
    AT(sp_control, must_return, 8891);
    AT(sp_control, is_crash_code, 8893);
    AT(sp_control, input_path, 9149);
    AT(sp_control, inputs, 13360);
    AT(sp_control, armed, 2110512);
    AT(sp_control, net, 13248);
    AT(sp_control, real_chance, 13245);
    AT(sp_control, real_files, 13246);
    SIZE(sp_command, 32);
    AT(sp_command, flags, 4);
    AT(sp_command, first, 8);
    AT(sp_command, sample, 16);
    AT(sp_command, mutation_seed, 24);
    SIZE(sp_registry, 273776672);
    AT(sp_registry, annotation_count, 12);
    AT(sp_registry, modules, 24);
    AT(sp_registry, conditions, 98336);
    AT(sp_registry, units, 4292640);
    AT(sp_registry, tables, 5341216);
    AT(sp_registry, source_size, 16);
    AT(sp_registry, source, 139558944);
    SIZE(sp_work, 90923648);
    AT(sp_work, run, 64);
    AT(sp_work, rewinding, 696);
    AT(sp_work, known_count, 736);
    AT(sp_work, counters, 768);
    AT(sp_work, maxima, 8454912);
    AT(sp_work, seen, 8459008);
    AT(sp_work, known, 16913152);
    AT(sp_work, own_options, 23204608);
    AT(sp_work, records, 23355960);
    AT(sp_work, scratch, 46883456);
    AT(sp_work, outside_runs, 82535040);
    AT(sp_work, net, 23206656);
    AT(sp_work, transcript, 23208496);
    SIZE(sp_net_report, 1840);
    SIZE(sp_line, 16);
    SIZE(sp_progress, 64);
    AT(sp_progress, cursor, 8);
    AT(sp_progress, answered, 16);
    AT(sp_progress, beat, 20);
    AT(sp_progress, abilities, 24);
    AT(sp_progress, has_server, 36);
    AT(sp_progress, needs_delivery, 40);
    AT(sp_progress, last_status, 48);
    AT(sp_progress, peak_rss, 56);
    SIZE(sp_run, 632);
    AT(sp_run, before_loop, 4);
    AT(sp_run, after_loop, 5);
    AT(sp_run, event_room, 16);
    AT(sp_run, started_ns, 40);
    AT(sp_run, annotations, 48);
    AT(sp_run, watch, 184);
    SIZE(sp_rewinding, 40);
    AT(sp_rewinding, start_up_ns, 16);
    AT(sp_rewinding, births, 24);
    AT(sp_rewinding, call, 32);
    AT(sp_rewinding, obstacle, 34);
    SIZE(sp_record, 72);
    AT(sp_record, status, 4);
    AT(sp_record, ending, 8);
    AT(sp_record, at_exit, 10);
    AT(sp_record, footing, 11);
    AT(sp_record, forgiven, 12);
    AT(sp_record, death_site, 16);
    AT(sp_record, event_count, 20);
    AT(sp_record, run_ns, 40);
    AT(sp_record, steps, 48);
    SIZE(sp_unit, 120);
    AT(sp_unit, edges_begin, 16);
    AT(sp_unit, site_words, 32);
    AT(sp_unit, table, 48);
    AT(sp_unit, gates, 60);
    AT(sp_unit, hooks, 64);
    AT(sp_unit, annotation_count, 96);
    AT(sp_unit, source, 104);
    AT(sp_hooks, compare_bytes, 32);
    AT(sp_hooks, check, 56);
    AT(sp_hooks, copy, 80);
    SIZE(sp_edge_block, 24);
    AT(sp_edge_block, has_key, 14);
    SIZE(sp_plan, 24);
    SIZE(sp_cell, 40);
    SIZE(sp_cell_best, 16);
    SIZE(sp_compare, 72);
    SIZE(sp_trace_event, 16);
    SIZE(sp_condition, 64);
    SIZE(sp_armed_site, 8);
}

TEST(each_part_can_have_its_own_protection_with_pages_of_64_kib) {
    assert_int_equal(offsetof(struct sp_shared, registry) % 65536, 0);
    assert_int_equal(offsetof(struct sp_shared, work) % 65536, 0);
    assert_int_equal(offsetof(struct sp_shared, input_bytes) % 65536, 0);
}

/* The examples of FIPS 180; the second needs a block for its padding alone. */
TEST(artifacts_are_named_by_sha1) {
    const char *two_blocks = "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq";
    assert_string_equal(sp_sha1((const uint8_t *)"abc", 3).hex,
                        "a9993e364706816aba3e25717850c26c9cd0d89d");
    assert_string_equal(sp_sha1((const uint8_t *)two_blocks, strlen(two_blocks)).hex,
                        "84983e441c3bd26ebaae4aa1f95129e5e54670f1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_layout_is_that_of_its_version),
        cmocka_unit_test(each_part_can_have_its_own_protection_with_pages_of_64_kib),
        cmocka_unit_test(artifacts_are_named_by_sha1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
