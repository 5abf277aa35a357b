#include "sp_engine/store/checkpoint.h"
#include "sp_engine/store/packing.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

static struct bytes sample(uint32_t cell_limit) {
    struct feedback feedback = {
        .identity = {SP_CELL_PLANNED,
                     FEEDBACK_RVMF,
                     {SP_PLAN_EXTREME, 2, .accepted = -1},
                     {11, 22}},
        .name = "rvmf(a, b)",
        .prior = 0.25,
        .pool = pool_new(1 << 20),
        .account = {.executions = 1234, .generation = 9, .step_bytes = 2.5}};
    for (uint32_t key = 1; key <= 50; key++) {
        struct sp_cell two[] = {{key, 0, key, {-(int64_t)key}}, {key + 100, 0, 1, {0}}};
        pool_offer(feedback.pool, SP_CELL_PLANNED, two, 2,
                   (struct bytes){(uint8_t *)&key, sizeof key}, (struct lineage){0});
    }
    struct checkpoint_head head = {.epoch = 6};
    timeline_add(&head.timeline, (struct moment){.edges = 77});
    struct bytes file =
        checkpoint_pack(&head, &(const struct feedback *){&feedback}, 1, cell_limit,
                        (struct label_list){&(struct known_label){22, LABEL_WALKER}, 1});
    pool_free(feedback.pool);
    return file;
}

static void keep(void *context, struct feedback *feedback) {
    pool_free(((struct feedback *)context)->pool);
    *(struct feedback *)context = *feedback;
    feedback->pool = NULL;
}

/* In a field that the file leaves at 0. */
static void keep_label(void *context, struct known_label known) {
    struct feedback *last = context;
    last->widened_from = known.label == LABEL_WALKER ? known.variable : 0;
}

static const char *unpack(struct bytes file, struct checkpoint_head *head, struct feedback *last) {
    return checkpoint_unpack(file, head,
                             &(struct checkpoint_reader){1 << 20, keep, last, keep_label});
}

TEST(all_of_it_comes_back) {
    struct bytes file = sample(POOL_CELL_LIMIT);
    struct checkpoint_head head;
    struct feedback read = {0};
    assert_null(unpack(file, &head, &read));
    assert_true(head.epoch == 6 && head.timeline.count == 1 &&
                head.timeline.moments[0].edges == 77);
    assert_string_equal(read.name, "rvmf(a, b)");
    assert_int_equal(read.widened_from, 22);
    assert_true(read.prior == 0.25 && read.account.step_bytes == 2.5);
    assert_true(read.identity.plan.accepted == -1 && read.identity.variables[1] == 22);
    assert_int_equal(pool_count(read.pool), 100);
    assert_true(pool_bests(read.pool)[98].value == 50 && pool_cell(read.pool, 98)->at[0] == -50);
    assert_memory_equal(pool_cell(read.pool, 98)->input.data, &(uint32_t){50}, 4);
    assert_ptr_equal(pool_cell(read.pool, 98)->input.data, pool_cell(read.pool, 99)->input.data);
    pool_free(read.pool);
    free((void *)file.data);
}

TEST(a_limit_keeps_the_newest_cells) {
    struct bytes file = sample(4);
    struct checkpoint_head head;
    struct feedback read = {0};
    assert_null(unpack(file, &head, &read));
    assert_int_equal(pool_count(read.pool), 4);
    assert_int_equal(pool_bests(read.pool)[0].key, 49);
    pool_free(read.pool);
    free((void *)file.data);
}

TEST(cuts_and_changed_bytes_are_noticed) {
    struct bytes file = sample(POOL_CELL_LIMIT);
    uint8_t *data = (uint8_t *)file.data;
    struct checkpoint_head head;
    struct feedback read = {0};
    size_t unnoticed = 0;
    for (size_t at = 0; at < file.size; at++) {
        assert_non_null(unpack((struct bytes){data, at}, &head, &read));
        data[at] ^= 0x11;
        unnoticed += !unpack(file, &head, &read);
        data[at] ^= 0x11;
    }
    /* A changed distance can point at equal bytes, which leaves the content as it was. */
    assert_in_range(unnoticed, 0, file.size / 10);
    pool_free(read.pool);
    free(data);
}

TEST(a_large_stream_is_stored_past_its_first_part) {
    enum { WORDS = 1200000 };
    struct packer *packer = packer_new(LITERAL_BYTES("!"));
    for (uint64_t i = 0; i < 2 * WORDS; i++)
        pack_word(packer, i < WORDS ? sp_mix(i) : 7);
    struct bytes file = packer_finish(packer);
    assert_true(file.size >= 2 * WORDS * sizeof(uint64_t));
    struct unpacker *in = unpacker_new((struct bytes){file.data + 1, file.size - 1}, UINT32_MAX);
    size_t wrong = 0;
    for (uint64_t i = 0; i < 2 * WORDS; i++)
        wrong += unpack_word(in, UINT64_MAX) != (i < WORDS ? sp_mix(i) : 7);
    assert_true(!wrong && unpacker_at_end(in));
    unpacker_free(in);
    free((void *)file.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_of_it_comes_back),
        cmocka_unit_test(a_limit_keeps_the_newest_cells),
        cmocka_unit_test(cuts_and_changed_bytes_are_noticed),
        cmocka_unit_test(a_large_stream_is_stored_past_its_first_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
