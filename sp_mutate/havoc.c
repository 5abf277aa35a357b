#include "sp_mutate/havoc.h"

#include "sp_mutate/draft.h"
#include "sp_mutate/mix.h"

#include <stdlib.h>

/* A stack has 2^depth edits. What depth pays depends on the input's size. */
#define DEPTH_COUNT 6
#define SIZE_CLASS_COUNT 4
#define MUTANTS_PER_UPDATE 2048
#define CAPACITY_LIMIT (UINT32_C(1) << 30)

/* A recipe has a bit for each edit, and above those the depth and size class. */
#define RECIPE_DEPTH_SHIFT 32
#define RECIPE_CLASS_SHIFT 40
_Static_assert(EDIT_COUNT <= MIX_ARM_LIMIT && MIX_ARM_LIMIT <= RECIPE_DEPTH_SHIFT, "room");

struct havoc {
    struct mix edits;
    struct mix depths[SIZE_CLASS_COUNT];
    uint32_t mutants;
};

struct havoc *havoc_new(void) {
    static const uint8_t depth_weights[SIZE_CLASS_COUNT][DEPTH_COUNT] = {{40, 40, 20, 4, 0, 0},
                                                                         {30, 35, 25, 8, 2, 0},
                                                                         {20, 28, 28, 16, 6, 2},
                                                                         {12, 20, 26, 22, 14, 6}};
    struct havoc *havoc = calloc(1, sizeof *havoc);
    if (!havoc)
        return NULL;
    uint8_t edit_weights[EDIT_COUNT];
    for (size_t i = 0; i < EDIT_COUNT; i++)
        edit_weights[i] = havoc_edits[i].weight;
    mix_init(&havoc->edits, edit_weights, EDIT_COUNT);
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++)
        mix_init(&havoc->depths[i], depth_weights[i], DEPTH_COUNT);
    return havoc;
}

void havoc_free(struct havoc *havoc) {
    free(havoc);
}

static void update_mixes(struct havoc *havoc) {
    mix_update(&havoc->edits);
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++)
        mix_update(&havoc->depths[i]);
}

/* Returns a bit for each kind of edit made. */
static uint32_t stack_edits(struct mix *edits, struct draft *draft, uint32_t count) {
    uint32_t made = 0;
    while (count) {
        uint32_t edit = mix_pick(edits, &draft->rng);
        if (!havoc_edits[edit].apply(draft))
            continue;
        mix_use(edits, edit, !(made >> edit & 1));
        made |= UINT32_C(1) << edit;
        count--;
    }
    return made;
}

/* Not always: a wrong length is a good test too, and a field may be a false one. */
static void mend_lengths(struct draft *draft) {
    const struct havoc_sources *sources = draft->sources;
    if (!sources->length_count || !draft->resize_count || !draft_below(draft, 8))
        return;
    for (size_t i = 0; i < sources->length_count; i++)
        length_follow(sources->lengths[i], draft->resizes, draft->resize_count, draft->data,
                      draft->size);
}

struct havoc_mutant havoc_mutate(struct havoc *havoc, struct rng *rng,
                                 const struct havoc_sources *sources, uint8_t *buffer, size_t size,
                                 size_t capacity) {
    static const struct havoc_sources no_sources;
    if (++havoc->mutants % MUTANTS_PER_UPDATE == 0)
        update_mixes(havoc);
    if (size == 0)
        buffer[size++] = (uint8_t)rng_next(rng);

    struct draft draft; /* Field by field, since clearing the log would cost time. */
    draft.data = buffer;
    draft.capacity = capacity < CAPACITY_LIMIT ? (uint32_t)capacity : CAPACITY_LIMIT;
    draft.size = size < draft.capacity ? (uint32_t)size : draft.capacity;
    draft.rng = *rng;
    draft.sources = sources ? sources : &no_sources;
    draft.resize_count = 0;

    uint64_t size_class = (size > 16) + (size > 128) + (size > 1024);
    uint64_t depth = mix_pick(&havoc->depths[size_class], &draft.rng);
    mix_use(&havoc->depths[size_class], depth, 1);
    uint64_t made = stack_edits(&havoc->edits, &draft, UINT32_C(1) << depth);
    mend_lengths(&draft);
    *rng = draft.rng;
    return (struct havoc_mutant){draft.size, made | depth << RECIPE_DEPTH_SHIFT |
                                                 size_class << RECIPE_CLASS_SHIFT};
}

void havoc_reward(struct havoc *havoc, uint64_t recipe) {
    if ((uint32_t)recipe == 0)
        return;
    for (uint32_t made = (uint32_t)recipe; made; made &= made - 1)
        mix_pay(&havoc->edits, __builtin_ctz(made), 1);
    mix_pay(&havoc->depths[recipe >> RECIPE_CLASS_SHIFT], (uint8_t)(recipe >> RECIPE_DEPTH_SHIFT),
            1);
}
