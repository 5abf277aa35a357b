#include "sp_engine/store/records.h"

#include "sp_base/alloc.h"
#include "sp_engine/store/sections.h"

#include <string.h>

#define LABEL_LIMIT (1 << 24)
#define PLAN_BYTES offsetof(struct sp_plan, accepted)
/* A section is held in memory to be written or read, so a large pool is split over many. */
#define CELLS_SECTION_SIZE (128 << 10)

void pack_head(struct packer *packer, const struct checkpoint_head *head) {
    size_t start = section_begin(packer);
    pack_word(packer, head->epoch);
    pack_word(packer, head->timeline.count);
    for (size_t i = 0; i < head->timeline.count; i++) {
        const struct moment *moment = &head->timeline.moments[i];
        pack_word(packer, moment->run_ms);
        pack_word(packer, moment->edges);
        pack_word(packer, moment->cells);
        pack_real(packer, moment->state_share);
    }
    section_end(packer, start, TAG_HEAD);
}

void unpack_head(struct unpacker *in, struct checkpoint_head *head) {
    head->epoch = unpack_word(in, INT32_MAX);
    head->timeline.count = unpack_word(in, TIMELINE_LIMIT);
    for (size_t i = 0; i < head->timeline.count; i++) {
        struct moment *moment = &head->timeline.moments[i];
        moment->run_ms = unpack_word(in, RECORD_COUNT_LIMIT);
        moment->edges = unpack_word(in, RECORD_COUNT_LIMIT);
        moment->cells = unpack_word(in, RECORD_COUNT_LIMIT);
        moment->state_share = unpack_real(in, 1);
    }
}

void pack_labels(struct packer *packer, struct label_list labels) {
    size_t start = section_begin(packer);
    pack_word(packer, labels.count);
    for (size_t i = 0; i < labels.count; i++) {
        pack_word(packer, labels.items[i].variable);
        pack_word(packer, labels.items[i].label);
    }
    section_end(packer, start, TAG_LABELS);
}

void unpack_labels(struct unpacker *in, const struct checkpoint_reader *reader) {
    for (size_t left = unpack_word(in, LABEL_LIMIT); left > 0 && !in->failed; left--) {
        struct known_label known = {.variable = unpack_word(in, UINT64_MAX)};
        known.label = unpack_word(in, LABEL_COUNT - 1);
        if (!in->failed && reader->take_label)
            reader->take_label(reader->context, known);
    }
}

void pack_feedback(struct packer *packer, const struct feedback *feedback) {
    const struct feedback_identity *identity = &feedback->identity;
    const struct account *account = &feedback->account;
    size_t start = section_begin(packer);
    pack_word(packer, feedback->id);
    pack_word(packer, identity->source);
    pack_word(packer, identity->kind);
    pack_bytes(packer, &identity->plan, PLAN_BYTES);
    pack_word(packer, (uint64_t)identity->plan.accepted);
    for (int i = 0; i < SP_CELL_DIMENSIONS; i++)
        pack_word(packer, identity->variables[i]);
    pack_word(packer, strlen(feedback->name));
    pack_bytes(packer, feedback->name, strlen(feedback->name));
    pack_real(packer, feedback->prior);
    const uint64_t counts[] = {account->executions, account->spent_ns,   account->advances,
                               account->generation, account->edges_paid, account->crashes_paid,
                               account->from_peers};
    for (size_t i = 0; i < ARRAY_LEN(counts); i++)
        pack_word(packer, counts[i]);
    pack_real(packer, account->growth);
    section_end(packer, start, TAG_FEEDBACK);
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

void unpack_description(struct unpacker *in, struct feedback *feedback) {
    struct feedback_identity *identity = &feedback->identity;
    identity->source = unpack_word(in, SP_CELL_SOURCES - 1);
    identity->kind = unpack_word(in, FEEDBACK_KINDS - 1);
    unpack_bytes(in, &identity->plan, PLAN_BYTES);
    identity->plan.accepted = (int64_t)unpack_word(in, UINT64_MAX);
    for (int i = 0; i < SP_CELL_DIMENSIONS; i++)
        identity->variables[i] = unpack_word(in, UINT64_MAX);
    feedback->id = feedback_id(identity);
    memset(feedback->name, 0, sizeof feedback->name);
    unpack_bytes(in, feedback->name, unpack_word(in, sizeof feedback->name - 1));
    feedback->prior = unpack_real(in, 1e6);
    in->failed |= !is_possible(identity);
}

void unpack_feedback(struct unpacker *in, struct feedback *feedback) {
    unpack_description(in, feedback);
    struct account *account = &feedback->account;
    uint64_t *const counts[] = {&account->executions, &account->spent_ns,   &account->advances,
                                &account->generation, &account->edges_paid, &account->crashes_paid,
                                &account->from_peers};
    for (size_t i = 0; i < ARRAY_LEN(counts); i++)
        *counts[i] = unpack_word(in, RECORD_COUNT_LIMIT);
    account->growth = unpack_real(in, 1);
}

void pack_new_pool(struct packer *packer, const struct feedback *feedback) {
    size_t start = section_begin(packer);
    pack_word(packer, feedback->id);
    section_end(packer, start, TAG_NEW_POOL);
}

static void pack_cell(struct packer *packer, const struct pool *pool, uint32_t index) {
    pack_word(packer, pool_bests(pool)[index].key);
    pack_word(packer, pool_bests(pool)[index].value);
    for (int k = 0; k < SP_CELL_DIMENSIONS; k++)
        pack_word(packer, (uint64_t)pool_cell(pool, index)->at[k]);
}

struct sp_cell unpack_cell(struct unpacker *in, enum sp_cell_source source) {
    struct sp_cell cell = {.key = sp_cell_key(unpack_word(in, UINT32_MAX)), .source = source};
    cell.value = unpack_word(in, UINT64_MAX);
    for (int k = 0; k < SP_CELL_DIMENSIONS; k++)
        cell.at[k] = (int64_t)unpack_word(in, UINT64_MAX);
    return cell;
}

uint32_t pack_cells(struct packer *packer, const struct feedback *feedback, const uint32_t *cells,
                    uint32_t count) {
    const struct pool *pool = feedback->pool;
    size_t start = section_begin(packer);
    pack_word(packer, feedback->id);
    uint32_t done = 0;
    for (uint32_t end = 0; done < count && packer->size - start < CELLS_SECTION_SIZE; done = end) {
        struct bytes input = pool_cell(pool, cells[done])->input;
        while (end < count && pool_cell(pool, cells[end])->input.data == input.data)
            end++;
        if (!input.size)
            continue; /* A size of 0 would end the list, and there is nothing to keep. */
        pack_word(packer, input.size);
        pack_bytes(packer, input.data, input.size);
        pack_word(packer, end - done);
        for (uint32_t i = done; i < end; i++)
            pack_cell(packer, pool, cells[i]);
    }
    pack_word(packer, 0);
    section_end(packer, start, TAG_CELLS);
    return done;
}

void unpack_cells(struct unpacker *in, struct feedback *feedback, size_t pool_byte_limit) {
    enum sp_cell_source source = feedback->identity.source;
    struct sp_cell *cells = NULL;
    uint8_t *input = NULL;
    size_t cell_capacity = 0, input_capacity = 0;
    for (size_t size; (size = unpack_word(in, MIN(in->rest.size, RECORD_INPUT_LIMIT)));) {
        input = grow(input, &input_capacity, size, 1);
        unpack_bytes(in, input, size);
        size_t count = unpack_word(in, POOL_CELL_LIMIT);
        cells = grow(cells, &cell_capacity, count + 1, sizeof *cells);
        for (size_t i = 0; i < count && !in->failed; i++)
            cells[i] = unpack_cell(in, source);
        if (in->failed || !count)
            continue;
        if (!feedback->pool)
            feedback->pool = pool_new(pool_byte_limit);
        pool_offer(feedback->pool, source, cells, count, (struct bytes){input, size},
                   (struct lineage){0});
    }
    free(cells);
    free(input);
}
