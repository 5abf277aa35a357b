#include "sp_engine/store/checkpoint.h"
#include "sp_engine/store/journal.h"
#include "sp_engine/store/sections.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static struct bytes sample(uint32_t cell_limit) {
    struct feedback feedback = {.identity = {SP_CELL_PLANNED,
                                             FEEDBACK_RVMF,
                                             {SP_PLAN_EXTREME, 2, .accepted = -1},
                                             {11, 22}},
                                .name = "rvmf(a, b)",
                                .prior = 0.25,
                                .pool = pool_new(1 << 20),
                                .account = {.executions = 1234, .generation = 9, .growth = 0.5}};
    feedback.id = feedback_id(&feedback.identity);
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
    assert_true(read.prior == 0.25 && read.account.growth == 0.5);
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
    assert_int_equal(unnoticed, 0);
    pool_free(read.pool);
    free(data);
}

TEST(unknown_sections_and_fields_are_skipped) {
    struct bytes file = sample(POOL_CELL_LIMIT);
    struct packer later = {(uint8_t *)file.data, file.size, file.size};
    for (uint32_t tag = 1; tag < 200; tag += 100) {
        size_t start = section_begin(&later);
        pack_word(&later, 6 + tag); /* Tag 1 is the head: an epoch and no moments. */
        pack_word(&later, 0);
        pack_word(&later, UINT64_MAX);
        section_end(&later, start, tag);
    }
    header_fill(later.data, later.size);
    struct checkpoint_head head;
    struct feedback read = {0};
    assert_null(unpack((struct bytes){later.data, later.size}, &head, &read));
    assert_true(head.epoch == 7 && pool_count(read.pool) == 100);
    pool_free(read.pool);
    free(later.data);
}

TEST(format_1_gives_labels_and_a_growth_that_has_faded) {
    struct packer words = {0};
    /* An epoch, no moments, and one feedback: IJON_MAX, with neither name nor prior. */
    const uint64_t start[13] = {6, 0, 1, SP_CELL_MAX, FEEDBACK_MAX};
    /* One retirement; 1000 executions, of which the last 600 were dry; no cells. */
    const uint64_t record[14] = {1, 1000, 0, 5, 600};
    const uint64_t labels[] = {1, 22, LABEL_WALKER};
    pack_bytes(&words, start, sizeof start);
    pack_bytes(&words, record, sizeof record);
    pack_bytes(&words, labels, sizeof labels);
    uint8_t file[512] = CHECKPOINT_MAGIC "\1";
    const size_t header_size = CHECKPOINT_VERSION_AT + 1;
    uLongf size = sizeof file - header_size;
    assert_int_equal(compress(file + header_size, &size, words.data, words.size), Z_OK);
    free(words.data);
    struct checkpoint_head head;
    struct feedback read = {0};
    assert_null(unpack((struct bytes){file, header_size + size}, &head, &read));
    assert_true(head.epoch == 6 && read.widened_from == 22 && !read.pool);
    assert_true(read.account.advances == 5 && read.account.growth > 0 && read.account.growth < 0.5);
    for (size_t cut = 0; cut < header_size + size; cut++)
        assert_non_null(unpack((struct bytes){file, cut}, &head, &read));
}

enum { FEEDBACKS = 6, POOL_BYTES = 64 << 20 };

/* Feedbacks that are saved to the current folder. */
struct campaign {
    struct journal *journal;
    struct feedback feedbacks[FEEDBACKS];
    struct known_label label;
    size_t feedbacks_read, labels_read;
};

static struct campaign begin(void) {
    struct campaign campaign = {journal_new("."), .label = {1, LABEL_WALKER}};
    for (int i = 0; i < FEEDBACKS; i++) {
        struct feedback *feedback = &campaign.feedbacks[i];
        feedback->identity = (struct feedback_identity){
            SP_CELL_PLANNED, FEEDBACK_STATE, {SP_PLAN_EDGES, 1, .accepted = 0}, {i}};
        feedback->id = feedback_id(&feedback->identity);
        feedback->pool = pool_new(POOL_BYTES);
    }
    return campaign;
}

static void end(struct campaign *campaign) {
    for (int i = 0; i < FEEDBACKS; i++)
        pool_free(campaign->feedbacks[i].pool);
    journal_free(campaign->journal);
    unlink(CHECKPOINT_NAME);
}

/* Gives each of the cells 1 to `count` an input of its own. */
static void raise_cells(struct feedback *feedback, uint32_t count, uint64_t value, size_t size) {
    uint64_t input[512] = {value};
    for (uint32_t key = 1; key <= count; key++)
        pool_offer(feedback->pool, SP_CELL_PLANNED, &(struct sp_cell){key, .value = value}, 1,
                   (struct bytes){(uint8_t *)input, size}, (struct lineage){0});
    feedback->account.executions++;
}

static off_t size_of(const char *name) {
    struct stat info;
    return stat(name, &info) == 0 ? info.st_size : 0;
}

/* Returns by how much the file grew. */
static off_t save(struct campaign *campaign) {
    const struct feedback *all[FEEDBACKS];
    for (int i = 0; i < FEEDBACKS; i++)
        all[i] = &campaign->feedbacks[i];
    off_t before = size_of(CHECKPOINT_NAME);
    journal_save(campaign->journal, &(struct checkpoint_head){0}, all, FEEDBACKS,
                 (struct label_list){&campaign->label, 1});
    return size_of(CHECKPOINT_NAME) - before;
}

static uint64_t digest(const struct pool *pool) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < pool_count(pool); i++) {
        struct sp_cell_best best = pool_bests(pool)[i];
        sum += sp_mix(sp_mix(best.key) + (best.value << 32) + (best.input_size << 8) +
                      pool_cell(pool, i)->input.data[0]);
    }
    return sum;
}

static void compare(void *context, struct feedback *read) {
    struct campaign *campaign = context;
    const struct feedback *live = &campaign->feedbacks[campaign->feedbacks_read++];
    assert_int_equal(read->id, live->id);
    assert_int_equal(read->account.executions, live->account.executions);
    assert_int_equal(digest(read->pool), digest(live->pool));
}

static void compare_label(void *context, struct known_label known) {
    struct campaign *campaign = context;
    campaign->labels_read++;
    assert_int_equal(known.variable, campaign->label.variable);
}

static void assert_file_matches(struct campaign *campaign) {
    struct checkpoint_head head;
    campaign->feedbacks_read = campaign->labels_read = 0;
    assert_null(
        checkpoint_read(CHECKPOINT_NAME, &head,
                        &(struct checkpoint_reader){POOL_BYTES, compare, campaign, compare_label}));
    assert_true(campaign->feedbacks_read == FEEDBACKS && campaign->labels_read == 1);
}

TEST(a_save_appends_what_changed) {
    struct campaign campaign = begin();
    raise_cells(&campaign.feedbacks[0], POOL_CELL_LIMIT, 1, 8);
    raise_cells(&campaign.feedbacks[1], 1000, 1, 1000);
    save(&campaign);
    assert_int_equal(save(&campaign), 32); /* Only the head. */
    for (uint32_t cells = 1; cells <= 100; cells *= 10) {
        raise_cells(&campaign.feedbacks[1], cells, 1 + cells, 1000);
        campaign.label.variable++;
        assert_in_range(save(&campaign), cells * 1000, cells * 1060 + 300);
    }
    assert_file_matches(&campaign);
    end(&campaign);
}

TEST(a_pool_that_was_replaced_or_freed_stays_gone) {
    struct campaign campaign = begin();
    for (int i = 0; i < 2; i++)
        raise_cells(&campaign.feedbacks[i], 10, 9, 8);
    save(&campaign);
    for (int i = 0; i < 2; i++)
        pool_free(campaign.feedbacks[i].pool);
    campaign.feedbacks[0].pool = NULL;
    campaign.feedbacks[1].pool = pool_new(POOL_BYTES);
    raise_cells(&campaign.feedbacks[1], 10, 1, 8); /* The same stamp as the old pool had. */
    save(&campaign);
    assert_file_matches(&campaign);
    end(&campaign);
}

TEST(a_save_that_was_killed_leaves_the_one_before) {
    struct campaign campaign = begin();
    struct feedback *feedback = &campaign.feedbacks[0];
    raise_cells(feedback, 10, 9, 8);
    off_t length = save(&campaign);
    struct feedback before = *feedback;
    feedback->pool = pool_new(POOL_BYTES);
    raise_cells(feedback, 3, 1, 8);
    off_t size = length + save(&campaign);
    pool_free(feedback->pool);
    *feedback = before;
    uint8_t header[CHECKPOINT_HEADER_SIZE];
    header_fill(header, length);
    FILE *file = fopen(CHECKPOINT_NAME, "r+");
    assert_true(fwrite(header, sizeof header, 1, file) == 1 && fclose(file) == 0);
    for (; size >= length; size--) {
        assert_int_equal(truncate(CHECKPOINT_NAME, size), 0);
        assert_file_matches(&campaign);
    }
    end(&campaign);
}

TEST(an_outgrown_file_is_replaced_over_several_saves) {
    struct campaign campaign = begin();
    for (int i = 0; i < FEEDBACKS; i++)
        raise_cells(&campaign.feedbacks[i], 1100, 1, 4096);
    off_t live = save(&campaign);
    int drafting = 0, replaced = 0;
    for (int turn = 0; turn < 12; turn++) {
        raise_cells(&campaign.feedbacks[turn % FEEDBACKS], 1000, 2 + turn, 4096);
        campaign.label.variable += turn % 2;
        replaced += save(&campaign) < 0;
        drafting += size_of(".partial.0") > 0;
        assert_true(size_of(CHECKPOINT_NAME) < 3 * live);
        assert_file_matches(&campaign);
    }
    assert_true(drafting >= 2 && replaced == 1);
    end(&campaign);
}

TEST(a_file_that_was_removed_or_cut_is_written_anew) {
    struct campaign campaign = begin();
    raise_cells(&campaign.feedbacks[0], 10, 1, 8);
    save(&campaign);
    unlink(CHECKPOINT_NAME);
    save(&campaign);
    assert_file_matches(&campaign);
    assert_int_equal(truncate(CHECKPOINT_NAME, 100), 0);
    save(&campaign);
    assert_file_matches(&campaign);
    end(&campaign);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_of_it_comes_back),
        cmocka_unit_test(a_limit_keeps_the_newest_cells),
        cmocka_unit_test(cuts_and_changed_bytes_are_noticed),
        cmocka_unit_test(unknown_sections_and_fields_are_skipped),
        cmocka_unit_test(format_1_gives_labels_and_a_growth_that_has_faded),
        cmocka_unit_test(a_save_appends_what_changed),
        cmocka_unit_test(a_pool_that_was_replaced_or_freed_stays_gone),
        cmocka_unit_test(a_save_that_was_killed_leaves_the_one_before),
        cmocka_unit_test(an_outgrown_file_is_replaced_over_several_saves),
        cmocka_unit_test(a_file_that_was_removed_or_cut_is_written_anew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
