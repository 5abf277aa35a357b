#include "sp_engine/store/checkpoint.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"
#include "sp_engine/store/packing.h"

#include <errno.h>
#include <string.h>

#define MAGIC "afl-sp state"
#define MAGIC_SIZE (sizeof MAGIC - 1)
#define FEEDBACK_LIMIT 65536
#define LABEL_LIMIT (1 << 24)
#define INPUT_LIMIT (256 << 20)
/* Far above any real count, yet safe to add to and to multiply. */
#define COUNT_LIMIT (UINT64_C(1) << 60)
#define PLAN_BYTES offsetof(struct sp_plan, accepted)

static void pack_account(struct packer *packer, const struct account *account) {
    const uint64_t counts[] = {
        account->executions, account->spent_ns,   account->advances,     0,
        account->generation, account->edges_paid, account->crashes_paid, account->from_peers};
    for (size_t i = 0; i < ARRAY_LEN(counts); i++)
        pack_word(packer, counts[i]);
    pack_real(packer, 0);
    pack_real(packer, 0);
    pack_real(packer, account->growth);
    pack_real(packer, 0);
}

static void unpack_account(struct unpacker *in, struct account *account) {
    uint64_t *const counts[] = {&account->executions,   &account->spent_ns,   &account->advances,
                                &(uint64_t){0},         &account->generation, &account->edges_paid,
                                &account->crashes_paid, &account->from_peers};
    for (size_t i = 0; i < ARRAY_LEN(counts); i++)
        *counts[i] = unpack_word(in, COUNT_LIMIT);
    unpack_real(in, 1e6);
    unpack_real(in, INPUT_LIMIT);
    account->growth = unpack_real(in, 1);
    unpack_real(in, 1e6);
}

/* A cell whose input is that of the one before it gives a size of 0. */
static void pack_cells(struct packer *packer, const struct pool *pool, uint32_t cell_limit) {
    uint32_t count = MIN(pool_count(pool), cell_limit);
    uint32_t *order = count && count == pool_count(pool) ? pool_order_by_input(pool) : NULL;
    const uint8_t *last = NULL;
    pack_word(packer, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = order ? order[i] : pool_recent(pool, count - 1 - i);
        const struct pool_cell *cell = pool_cell(pool, index);
        size_t size = cell->input.data == last ? 0 : cell->input.size;
        last = cell->input.data;
        pack_word(packer, size);
        pack_bytes(packer, cell->input.data, size);
        pack_word(packer, pool_bests(pool)[index].key);
        pack_word(packer, pool_bests(pool)[index].value);
        for (int k = 0; k < SP_CELL_DIMENSIONS; k++)
            pack_word(packer, (uint64_t)cell->at[k]);
    }
    free(order);
}

/* Returns false if the first cell has no input. */
static bool unpack_cells(struct unpacker *in, struct feedback *feedback, size_t byte_limit) {
    size_t count = unpack_word(in, POOL_CELL_LIMIT), waiting = 0;
    if (!count)
        return true;
    feedback->pool = pool_new(byte_limit);
    struct sp_cell *cells = xrealloc(NULL, count, sizeof *cells);
    uint8_t *input = NULL;
    size_t input_size = 0;
    for (size_t i = 0; i <= count && unpacker_ok(in); i++) {
        size_t size = i < count ? unpack_word(in, INPUT_LIMIT) : 0;
        if (size || i == count) {
            pool_offer(feedback->pool, feedback->identity.source, cells, waiting,
                       (struct bytes){input, input_size}, (struct lineage){0});
            waiting = 0;
        }
        if (size) {
            input = xrealloc(input, input_size = size, 1);
            unpack_bytes(in, input, size);
        }
        if (i == count || !input)
            break;
        struct sp_cell *cell = &cells[waiting++];
        cell->source = feedback->identity.source;
        cell->key = sp_cell_key(unpack_word(in, UINT32_MAX));
        cell->value = unpack_word(in, UINT64_MAX);
        for (int k = 0; k < SP_CELL_DIMENSIONS; k++)
            cell->at[k] = (int64_t)unpack_word(in, UINT64_MAX);
    }
    free(cells);
    free(input);
    return input_size > 0;
}

static void pack_feedback(struct packer *packer, const struct feedback *feedback,
                          uint32_t cell_limit) {
    const struct feedback_identity *identity = &feedback->identity;
    pack_word(packer, identity->source);
    pack_word(packer, identity->kind);
    pack_bytes(packer, &identity->plan, PLAN_BYTES);
    pack_word(packer, (uint64_t)identity->plan.accepted);
    for (int i = 0; i < SP_CELL_DIMENSIONS; i++)
        pack_word(packer, identity->variables[i]);
    pack_word(packer, strlen(feedback->name));
    pack_bytes(packer, feedback->name, strlen(feedback->name));
    pack_real(packer, feedback->prior);
    pack_word(packer, 0);
    pack_account(packer, &feedback->account);
    pack_cells(packer, feedback->pool, cell_limit);
}

static bool is_possible(const struct feedback_identity *identity) {
    const struct sp_plan *plan = &identity->plan;
    if (identity->source != SP_CELL_PLANNED) {
        struct feedback_identity annotated = feedback_identity_of_annotations(identity->source);
        return feedback_id(identity) == feedback_id(&annotated);
    }
    return plan->kind <= SP_PLAN_EDGES && plan->depth <= SP_HISTORY_LIMIT &&
           plan->variable_count >= 1 && plan->variable_count <= SP_CELL_DIMENSIONS;
}

static bool unpack_feedback(struct unpacker *in, const struct checkpoint_reader *reader) {
    struct feedback feedback = {.standing = STANDING_STALE};
    struct feedback_identity *identity = &feedback.identity;
    identity->source = unpack_word(in, SP_CELL_SOURCES - 1);
    identity->kind = unpack_word(in, FEEDBACK_KINDS - 1);
    unpack_bytes(in, &identity->plan, PLAN_BYTES);
    identity->plan.accepted = (int64_t)unpack_word(in, UINT64_MAX);
    for (int i = 0; i < SP_CELL_DIMENSIONS; i++)
        identity->variables[i] = unpack_word(in, UINT64_MAX);
    feedback.id = feedback_id(identity);
    unpack_bytes(in, feedback.name, unpack_word(in, sizeof feedback.name - 1));
    feedback.prior = unpack_real(in, 1e6);
    unpack_word(in, INT32_MAX);
    unpack_account(in, &feedback.account);
    bool whole = is_possible(identity) && unpack_cells(in, &feedback, reader->pool_byte_limit) &&
                 unpacker_ok(in);
    if (whole)
        reader->take(reader->context, &feedback);
    pool_free(feedback.pool);
    return whole;
}

static void pack_head(struct packer *packer, const struct checkpoint_head *head) {
    pack_word(packer, head->epoch);
    pack_word(packer, head->timeline.count);
    for (size_t i = 0; i < head->timeline.count; i++) {
        const struct moment *moment = &head->timeline.moments[i];
        pack_word(packer, moment->run_ms);
        pack_word(packer, moment->edges);
        pack_word(packer, moment->cells);
        pack_real(packer, moment->state_share);
    }
}

static void unpack_head(struct unpacker *in, struct checkpoint_head *head) {
    head->epoch = unpack_word(in, INT32_MAX);
    head->timeline.count = unpack_word(in, TIMELINE_LIMIT);
    for (size_t i = 0; i < head->timeline.count; i++) {
        struct moment *moment = &head->timeline.moments[i];
        moment->run_ms = unpack_word(in, COUNT_LIMIT);
        moment->edges = unpack_word(in, COUNT_LIMIT);
        moment->cells = unpack_word(in, COUNT_LIMIT);
        moment->state_share = unpack_real(in, 1);
    }
}

static void pack_labels(struct packer *packer, struct label_list labels) {
    if (labels.count)
        pack_word(packer, labels.count);
    for (size_t i = 0; i < labels.count; i++) {
        pack_word(packer, labels.items[i].variable);
        pack_word(packer, labels.items[i].label);
    }
}

static void unpack_labels(struct unpacker *in, const struct checkpoint_reader *reader) {
    for (size_t left = unpack_word(in, LABEL_LIMIT); left > 0 && unpacker_ok(in); left--) {
        struct known_label known = {.variable = unpack_word(in, UINT64_MAX)};
        known.label = unpack_word(in, LABEL_COUNT - 1);
        if (unpacker_ok(in) && reader->take_label)
            reader->take_label(reader->context, known);
    }
}

struct bytes checkpoint_pack(const struct checkpoint_head *head,
                             const struct feedback *const *feedbacks, size_t count,
                             uint32_t cell_limit, struct label_list labels) {
    uint8_t header[MAGIC_SIZE + 1] = MAGIC;
    header[MAGIC_SIZE] = CHECKPOINT_FORMAT;
    struct packer *packer = packer_new((struct bytes){header, sizeof header});
    pack_head(packer, head);
    pack_word(packer, count);
    for (size_t i = 0; i < count; i++)
        pack_feedback(packer, feedbacks[i], cell_limit);
    pack_labels(packer, labels);
    return packer_finish(packer);
}

const char *checkpoint_unpack(struct bytes file, struct checkpoint_head *head,
                              const struct checkpoint_reader *reader) {
    *head = (struct checkpoint_head){0};
    if (file.size <= MAGIC_SIZE || memcmp(file.data, MAGIC, MAGIC_SIZE) != 0)
        return "it is not a checkpoint";
    if (file.data[MAGIC_SIZE] != CHECKPOINT_FORMAT)
        return "its format is that of a later version of afl-sp";
    struct bytes stream = {file.data + MAGIC_SIZE + 1, file.size - MAGIC_SIZE - 1};
    struct unpacker *in = unpacker_new(stream, CHECKPOINT_SIZE_LIMIT);
    unpack_head(in, head);
    size_t left = unpack_word(in, FEEDBACK_LIMIT);
    while (left && unpack_feedback(in, reader))
        left--;
    if (!left && !unpacker_at_end(in))
        unpack_labels(in, reader);
    bool whole = !left && unpacker_at_end(in);
    unpacker_free(in);
    return whole ? NULL : "it is damaged, or unpacks to more than 2 GiB";
}

const char *checkpoint_read(const char *path, struct checkpoint_head *head,
                            const struct checkpoint_reader *reader) {
    *head = (struct checkpoint_head){0};
    size_t size = 0;
    uint8_t *data = file_read(path, CHECKPOINT_SIZE_LIMIT, &size, NULL);
    if (!data)
        return errno == ENOENT  ? NULL
               : errno == EFBIG ? "it is larger than 2 GiB"
                                : "it cannot be read";
    const char *problem = checkpoint_unpack((struct bytes){data, size}, head, reader);
    free(data);
    return problem;
}
