/* A table of expected values runs the same code for every state, so the queue's
 * own compare stage stops at the depth where hit counts stop telling states apart. */
#include "sp_base/alloc.h"
#include "sp_engine/stage/round.h"
#include "sp_mutate/operand.h"

#include <string.h>

#define FILLER_SIZE 16
#define LONGEST_RECORD 64
#define LAST_COMPARES 96
#define SWAPS_PER_ROUND 24

struct comparing {
    const struct round *round;
    size_t count;
    struct sp_compare compares[LAST_COMPARES];
};

static void hear(void *context, const struct exec_result *run, uint64_t tag,
                 const struct news *news) {
    (void)tag, (void)news;
    struct comparing *comparing = context;
    if (!run->compare_count)
        return;
    comparing->count = MIN(run->compare_count, LAST_COMPARES);
    memcpy(comparing->compares, run->compares + run->compare_count - comparing->count,
           comparing->count * sizeof *run->compares);
}

/* The next record is often like the last but for one field, such as a sequence number. Where that
 * one began is not known, so its length is a guess. */
static struct bytes last_record(const struct round *round) {
    struct bytes parent = round->parent;
    size_t size = rng_scaled(round->engine->rng, MIN(parent.size, LONGEST_RECORD));
    return (struct bytes){parent.data + parent.size - size, size};
}

/* The parent; perhaps a step that worked before, its own end or a separator; and random bytes.
 * Those are easy to find again among the operands. */
static size_t extend(const struct round *round, uint8_t *grown, size_t capacity) {
    struct rng *rng = round->engine->rng;
    struct bytes move = rng_percent(rng, 60) ? tail_draw_move(round->tail, rng)
                                             : (struct bytes){round->parent.data, 0};
    bool repeats = round->parent.size && !round->engine->editor && rng_percent(rng, 30);
    move = repeats ? last_record(round) : move;
    size_t size = round->parent.size, kept = MIN(move.size, capacity - size);
    if (!repeats && rng_percent(rng, 50))
        kept = rng_below(rng, kept + 1);
    memcpy(grown, round->parent.data, size);
    memcpy(grown + size, move.data, kept);
    size += kept;
    if (!kept && round->engine->editor && capacity - size > SP_EVENT_HEAD) {
        sp_session_write_head(&(struct sp_event){SP_SEND, .connection = 0}, grown + size);
        size += SP_EVENT_HEAD;
    } else if (!kept && size < capacity && rng_percent(rng, 25)) {
        grown[size++] = tail_draw_separator(round->parent, rng);
    }
    for (size_t end = MIN(size + FILLER_SIZE + move.size - kept, capacity); size < end; size++)
        grown[size] = (uint8_t)rng_next(rng);
    return size;
}

/* Adds the grown input with `want` written where its new end holds `have`. */
static bool try_swap(const struct round *round, const struct finder *end, enum sp_operands kind,
                     struct bytes have, struct bytes want) {
    struct spots spots;
    operand_locate(end, (struct operand){kind, have, false}, 0, &spots);
    if (!spots.count)
        return false;
    uint8_t text[SPOT_TEXT_LIMIT];
    struct resize change =
        spot_write(end->input, spots.items[0], (struct operand){kind, want, false}, 0, text);
    want = (struct bytes){text, change.added};
    struct evaluator *evaluator = round->engine->evaluator;
    size_t before = round->parent.size + change.offset;
    size_t after = end->input.size - change.offset - change.removed;
    size_t size = before + want.size + after;
    if (!want.size || size > evaluator_max_size(evaluator))
        return false;
    uint8_t *mutant =
        memcpy(evaluator_reserve(evaluator, size), end->input.data - round->parent.size, before);
    memcpy(mutant + before, want.data, want.size);
    memcpy(mutant + before + want.size, end->input.data + end->input.size - after, after);
    evaluator_commit(evaluator, size, 0);
    return true;
}

/* Latest first. The queue's solver is of no use here: it gives up on a compare whose
 * wanted value keeps changing, and that is the very kind that a table makes. */
static void try_swaps(const struct comparing *comparing, const struct finder *end) {
    const struct round *round = comparing->round;
    for (size_t i = comparing->count, tried = 0; i-- > 0 && tried < SWAPS_PER_ROUND;) {
        const struct sp_compare *compare = &comparing->compares[i];
        struct bytes left = {compare->left, compare->left_size},
                     right = {compare->right, compare->right_size};
        if (bytes_equal(left, right))
            continue;
        tried += try_swap(round, end, compare->operands, left, right);
        if (!compare->right_is_constant)
            tried += try_swap(round, end, compare->operands, right, left);
    }
}

void round_of_compares(const struct round *round, struct finder *finder, uint8_t *scratch) {
    struct evaluator *evaluator = round->engine->evaluator;
    struct comparing comparing = {.round = round};
    struct bytes grown = {scratch, extend(round, scratch, evaluator_max_size(evaluator))};
    struct attempt attempt = round_attempt(round, "frontier-compare", hear, &comparing);
    attempt.flags = EXEC_LOG_COMPARES;
    evaluator_begin(evaluator, &attempt);
    evaluator_add(evaluator, grown, 0);
    evaluator_end(evaluator);

    finder_index(finder,
                 (struct bytes){scratch + round->parent.size, grown.size - round->parent.size});
    attempt.flags = 0;
    evaluator_begin(evaluator, &attempt);
    try_swaps(&comparing, finder);
    evaluator_end(evaluator);
}
