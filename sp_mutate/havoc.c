#include "sp_mutate/havoc.h"

#include "sp_mutate/draft.h"
#include "sp_mutate/mix.h"

#include <stdlib.h>

/* A stack has 2^depth edits. What depth pays depends on the input's size. */
#define DEPTH_COUNT 6
#define SIZE_CLASS_COUNT 4
#define MUTANTS_PER_UPDATE 2048
#define CAPACITY_LIMIT (UINT32_C(1) << 30)

/* A text with nothing but white space, say, takes none of its edits. */
#define TEXT_FAILURE_LIMIT 16

/* A recipe has a bit for each edit, and above those the depth, the style and the size class. */
#define RECIPE_DEPTH_SHIFT 32
#define RECIPE_STYLE_SHIFT 36
#define RECIPE_CLASS_SHIFT 40
_Static_assert(EDIT_COUNT <= MIX_ARM_LIMIT && MIX_ARM_LIMIT <= RECIPE_DEPTH_SHIFT, "room");

/* A single edit of bytes spoils a text, so a stack is of one style throughout. For an input that is
 * no text there is no choice. */
enum style { BYTES_OF_TEXT, TOKENS_OF_TEXT, BYTES };

struct havoc {
    struct mix styles; /* For text. */
    struct mix edits, text_edits;
    struct mix depths[SIZE_CLASS_COUNT], text_depths;
    uint32_t mutants;
};

static void init_edits(struct mix *mix, const struct edit *edits, uint32_t count) {
    uint8_t weights[MIX_ARM_LIMIT];
    for (size_t i = 0; i < count; i++)
        weights[i] = edits[i].weight;
    mix_init(mix, weights, count);
}

struct havoc *havoc_new(void) {
    static const uint8_t style_weights[] = {1, 1}, text_depth_weights[] = {50, 35, 15};
    static const uint8_t depth_weights[SIZE_CLASS_COUNT][DEPTH_COUNT] = {{40, 40, 20, 4, 0, 0},
                                                                         {30, 35, 25, 8, 2, 0},
                                                                         {20, 28, 28, 16, 6, 2},
                                                                         {12, 20, 26, 22, 14, 6}};
    struct havoc *havoc = calloc(1, sizeof *havoc);
    if (!havoc)
        return NULL;
    mix_init(&havoc->styles, style_weights, sizeof style_weights);
    init_edits(&havoc->edits, havoc_edits, EDIT_COUNT);
    init_edits(&havoc->text_edits, text_edits, TEXT_EDIT_COUNT);
    mix_init(&havoc->text_depths, text_depth_weights, sizeof text_depth_weights);
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++)
        mix_init(&havoc->depths[i], depth_weights[i], DEPTH_COUNT);
    return havoc;
}

void havoc_free(struct havoc *havoc) {
    free(havoc);
}

static void update_mixes(struct havoc *havoc) {
    mix_update(&havoc->styles);
    mix_update(&havoc->edits);
    mix_update(&havoc->text_edits);
    mix_update(&havoc->text_depths);
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++)
        mix_update(&havoc->depths[i]);
}

/* Returns the recipe, but for its style and size class; or 0 if no edit was made. */
static uint64_t stack_edits(struct mix *mix, const struct edit *edits, struct mix *depths,
                            struct draft *draft, uint32_t failures_left) {
    uint64_t depth = mix_pick(depths, &draft->rng), made = 0;
    mix_use(depths, depth, 1);
    for (uint32_t count = UINT32_C(1) << depth; count && failures_left;) {
        uint32_t edit = mix_pick(mix, &draft->rng);
        if (!edits[edit].apply(draft)) {
            failures_left--;
            continue;
        }
        mix_use(mix, edit, !(made >> edit & 1));
        made |= UINT32_C(1) << edit;
        count--;
    }
    return made ? made | depth << RECIPE_DEPTH_SHIFT : 0;
}

/* Not always: a wrong length is a good test too, and a field may be a false one. */
static void mend_lengths(struct draft *draft) {
    const struct havoc_sources *sources = draft->sources;
    if (!sources->length_count || !draft->resize_count || !draft_below(draft, 8))
        return;
    draft->size = lengths_follow(sources->lengths, sources->length_count, draft->resizes,
                                 draft->resize_count, draft->data, draft->size, draft->capacity);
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
    draft.resize_count = draft.last_edit = 0;

    uint64_t size_class = (size > 16) + (size > 128) + (size > 1024);
    uint64_t style = draft.sources->is_text ? mix_pick(&havoc->styles, &draft.rng) : BYTES,
             made = 0;
    if (style == TOKENS_OF_TEXT)
        made = stack_edits(&havoc->text_edits, text_edits, &havoc->text_depths, &draft,
                           TEXT_FAILURE_LIMIT);
    if (!made) {
        style = style == BYTES ? BYTES : BYTES_OF_TEXT;
        made =
            stack_edits(&havoc->edits, havoc_edits, &havoc->depths[size_class], &draft, UINT32_MAX);
    }
    if (style != BYTES)
        mix_use(&havoc->styles, style, 1);
    mend_lengths(&draft);
    *rng = draft.rng;
    return (struct havoc_mutant){draft.size, made | style << RECIPE_STYLE_SHIFT |
                                                 size_class << RECIPE_CLASS_SHIFT};
}

void havoc_reward(struct havoc *havoc, uint64_t recipe) {
    if ((uint32_t)recipe == 0)
        return;
    enum style style = recipe >> RECIPE_STYLE_SHIFT & 3;
    bool by_tokens = style == TOKENS_OF_TEXT;
    for (uint32_t made = (uint32_t)recipe; made; made &= made - 1)
        mix_pay(by_tokens ? &havoc->text_edits : &havoc->edits, __builtin_ctz(made), 1);
    mix_pay(by_tokens ? &havoc->text_depths : &havoc->depths[recipe >> RECIPE_CLASS_SHIFT],
            recipe >> RECIPE_DEPTH_SHIFT & 7, 1);
    if (style != BYTES)
        mix_pay(&havoc->styles, style, 1);
}
