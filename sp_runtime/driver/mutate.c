/* Calls a harness's own mutators, and gives them our mutations to build on. */
#include "sp_abi/shared.h"
#include "sp_mutate/havoc.h"
#include "sp_mutate/operand.h"
#include "sp_mutate/patch.h"
#include "sp_mutate/side.h"
#include "sp_mutate/syntax.h"
#include "sp_runtime/driver/libfuzzer.h"
#include "sp_runtime/harness.h"

#include <stdlib.h>
#include <string.h>

#define PARENT_COUNT 16
#define TOKEN_COUNT 2048
#define CROSSOVER_PERCENT 25
#define SOLVING_PERCENT 15

static struct rng rng;

/* Copies of the last inputs that this process was asked to mutate, newest first.
 * They are queue entries, and so serve as partners for a crossover. */
static struct bytes parents[PARENT_COUNT];
static size_t parent_count;

/* Each command brings a sample of the fuzzer's dictionaries, which hold compare operands too. */
static const struct tokens *known_tokens(const struct sp_loans *new_loans) {
    static struct tokens *tokens;
    if (!tokens && !(tokens = tokens_new_evicting(0, TOKEN_COUNT)))
        return NULL;
    for (const uint8_t *at = new_loans ? new_loans->tokens : NULL; at && *at; at += 1 + *at)
        tokens_learn(tokens, (struct bytes){at + 1, *at});
    return tokens;
}

/* Writes one operand of a compare where the other stands. Returns 0, with the data as it was, if
 * that is nowhere. */
static size_t solve_one(const struct sp_loans *loans, uint8_t *data, size_t size, size_t max_size) {
    static struct finder *finder;
    struct logged_run run = {{data, size}, loans->compares, loans->compare_count};
    struct side side;
    if (!run.compare_count || !side_get(run, rng_below(&rng, side_count(run)), &side) ||
        (!finder && !(finder = malloc(sizeof *finder))))
        return 0;
    struct spots spots;
    finder_index(finder, run.input);
    operand_locate(finder, side_operand(&side, side.have), rng_below(&rng, size), &spots);
    if (!spots.count)
        return 0;
    struct patch patch = {0};
    patch.change = spot_write(
        run.input, spots.items[rng_scaled(&rng, spots.count) - 1], side_operand(&side, side.want),
        rng_percent(&rng, 75) ? 0 : 2 * (int)rng_below(&rng, 2) - 1, patch.text);
    return patch.change.added ? patch_apply(&patch, run.input, data, max_size) : 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) {
    static struct havoc *havoc;
    if (!max_size || (!havoc && !(havoc = havoc_new())))
        return 0;
    size = size < max_size ? size : max_size;
    bool is_new = false;
    const struct sp_loans *loans = __sp_harness_loans(&is_new);
    struct havoc_sources sources = {.user = known_tokens(is_new ? loans : NULL),
                                    .is_text = syntax_is_text((struct bytes){data, size})};
    size_t solved =
        loans && rng_percent(&rng, SOLVING_PERCENT) ? solve_one(loans, data, size, max_size) : 0;
    size = solved ? solved : havoc_mutate(havoc, &rng, &sources, data, size, max_size).size;
    sp_vouch_for_bytes(data, size);
    return size;
}

/* Returns whether the input is now the first of the parents. */
static bool remember_parent(const uint8_t *data, size_t size) {
    if (parent_count && parents[0].size == size && memcmp(parents[0].data, data, size) == 0)
        return true;
    uint8_t *copy = size ? malloc(size) : NULL;
    if (!copy)
        return false;
    if (parent_count == PARENT_COUNT)
        free((void *)parents[--parent_count].data);
    memmove(parents + 1, parents, parent_count++ * sizeof *parents);
    parents[0] = (struct bytes){memcpy(copy, data, size), size};
    return true;
}

/* Returns 0, with the input as it was, if no crossover is made. */
static size_t cross_over(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    if (!remember_parent(data, size) || parent_count < 2 ||
        (LLVMFuzzerCustomMutator && !rng_percent(&rng, CROSSOVER_PERCENT)))
        return 0;
    struct bytes partner = parents[1 + rng_below(&rng, parent_count - 1)];
    sp_vouch_for_arguments(7);
    size_t crossed = LLVMFuzzerCustomCrossOver(parents[0].data, size, partner.data, partner.size,
                                               data, max_size, seed);
    if (!crossed)
        memcpy(data, parents[0].data, size);
    return crossed;
}

size_t __sp_harness_mutate(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    rng.state = seed;
    size_t made = LLVMFuzzerCustomCrossOver ? cross_over(data, size, max_size, seed) : 0;
    if (!made) {
        sp_vouch_for_arguments(4);
        made = LLVMFuzzerCustomMutator ? LLVMFuzzerCustomMutator(data, size, max_size, seed)
                                       : LLVMFuzzerMutate(data, size, max_size);
    }
    sp_vouch_for_bytes(data, max_size);
    return made;
}
