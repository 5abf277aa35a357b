#include "sp_engine/stage/custom.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"
#include "sp_engine/mutators/custom.h"
#include "sp_engine/stage/trial.h"
#include "sp_engine/stage/trim.h"
#include "sp_mutate/side.h"

#define DESCRIPTION_LIMIT 64
#define DEFAULT_EDIT_PERCENT 6
#define TARGET_GROWTH 4096 /* Bytes that the target's mutator may add. */
#define TOKENS_LENT 128    /* Of each dictionary, for each entry. */
#define COMPARES_LENT 128  /* Looked at; those that are met are of no use. */

struct custom_stage {
    const struct engine *engine;
    const struct custom *custom;
    uint32_t announced;
    /* Libraries get copies, with room for any input, since they may write to them. */
    uint8_t *input, *partner;
    struct trial trial;
};

struct custom_stage *custom_stage_new(const struct engine *engine) {
    const struct mutation_options *options = &engine->options->mutation;
    if (options->custom_only && !engine->custom->fuzzes &&
        !exec_info(engine->executor)->custom_mutator)
        die("AFL_CUSTOM_MUTATOR_ONLY is set, but there is no custom mutator.\n"
            "  Name a library with afl_custom_fuzz() in AFL_CUSTOM_MUTATOR_LIBRARY, or unset it.");
    struct custom_stage *stage = xcalloc(1, sizeof *stage);
    *stage = (struct custom_stage){engine,
                                   engine->custom,
                                   0,
                                   xcalloc(options->max_size, 1),
                                   xcalloc(options->max_size, 1),
                                   .trial = {0}};
    return stage;
}

void custom_stage_free(struct custom_stage *stage) {
    if (!stage)
        return;
    free(stage->input);
    free(stage->partner);
    trial_release(&stage->trial);
    free(stage);
}

static uint8_t *copy_of(uint8_t *room, struct bytes input) {
    return memcpy(room, input.data, input.size);
}

static void announce(struct custom_stage *stage, const struct entry *entry) {
    const struct engine *engine = stage->engine;
    const char *borrowed = output_path(engine->output, SHELF_QUEUE, entry->id);
    if (!borrowed || !entry->input.size)
        return;
    char *path = xstrdup(borrowed);
    const char *parent =
        entry->parent < entry->id ? output_path(engine->output, SHELF_QUEUE, entry->parent) : NULL;
    if (custom_announce_entry(stage->custom, path, parent)) {
        bool cut;
        size_t size;
        uint8_t *data = file_read(path, evaluator_max_size(engine->evaluator), &size, &cut);
        if (data && size)
            queue_replace(engine->queue, entry->id, (struct bytes){data, size});
        free(data);
    }
    free(path);
}

void custom_stage_announce(struct custom_stage *stage) {
    const struct queue *queue = stage->engine->queue;
    while (stage->custom->count && stage->announced < queue_counts(queue)->usable)
        announce(stage, queue_usable(queue, stage->announced++));
}

bool custom_stage_wants(struct custom_stage *stage, const struct entry *entry) {
    if (!stage->custom->count)
        return true;
    const char *path = output_path(stage->engine->output, SHELF_QUEUE, entry->id);
    return !path || custom_wants_entry(stage->custom, path);
}

static void trim_with(struct custom_stage *stage, const struct custom_library *library,
                      const struct entry *entry) {
    struct trimming *trimming = trim_begin(stage->engine, entry);
    struct bytes input = entry->input;
    int32_t steps = library->init_trim(library->data, copy_of(stage->input, input), input.size);
    for (int32_t step = 0;
         step >= 0 && step < steps && !evaluator_stopped(stage->engine->evaluator);) {
        uint8_t *shorter = NULL;
        size_t size = library->trim(library->data, &shorter);
        /* Copied, as the run calls hooks that may reuse the library's buffer. */
        bool kept =
            shorter && size <= input.size &&
            trim_offer(trimming, (struct bytes){memcpy(stage->partner, shorter, size), size});
        step = library->post_trim(library->data, kept);
    }
    trim_end(trimming);
}

bool custom_stage_trim(struct custom_stage *stage, const struct entry *entry) {
    bool trimmed = false;
    CUSTOM_EACH_WITH(init_trim, library, stage->custom) {
        trim_with(stage, library, entry);
        trimmed = true;
    }
    return trimmed;
}

static struct bytes library_mutant(struct custom_stage *stage, const struct custom_library *library,
                                   struct bytes input) {
    const struct engine *engine = stage->engine;
    struct bytes partner = {0};
    if (!library->splice_optout)
        partner = queue_sample(engine->queue, engine->rng)->input;
    uint8_t *out = NULL;
    size_t size = library->fuzz(library->data, copy_of(stage->input, input), input.size, &out,
                                partner.size ? copy_of(stage->partner, partner) : NULL,
                                partner.size, evaluator_max_size(engine->evaluator));
    return (struct bytes){out, out ? size : 0};
}

static void fuzz_with(struct custom_stage *stage, const struct custom_library *library,
                      const struct entry *entry, size_t count) {
    struct evaluator *evaluator = stage->engine->evaluator;
    if (library->fuzz_count)
        count = library->fuzz_count(library->data, entry->input.data, entry->input.size);
    /* These hooks refer to the library's latest mutant or may overwrite its buffer. With any of
     * them, each mutant must run before the next is made, so there is no batching. */
    bool one_by_one = library->describe || library->queue_new_entry || library->post_process ||
                      library->fuzz_send || library->post_run;
    struct attempt attempt = {.operation = "custom", .parent = entry};
    evaluator_begin(evaluator, &attempt);
    for (size_t i = 0; i < count && !evaluator_stopped(evaluator); i++) {
        struct bytes mutant = library_mutant(stage, library, entry->input);
        if (!mutant.size)
            continue;
        evaluator_add(evaluator, mutant, 0);
        if (!one_by_one)
            continue;
        if (library->describe)
            evaluator_rename(evaluator,
                             library->describe(library->data, DESCRIPTION_LIMIT) ?: "custom");
        evaluator_flush(evaluator);
        evaluator_rename(evaluator, attempt.operation);
        custom_stage_announce(stage);
    }
    evaluator_end(evaluator);
}

static void lend_tokens(const struct engine *engine, const struct tokens *tokens) {
    size_t count = tokens_count(tokens), first = count ? rng_below(engine->rng, count) : 0;
    for (size_t i = 0; i < MIN(count, TOKENS_LENT); i++)
        exec_lend_token(engine->executor, tokens_get(tokens, (first + i) % count));
}

/* The harness may have unpacked the bytes that it gives to LLVMFuzzerMutate, so only that can find
 * the operands in them. The last compares are the likeliest to have stopped the run. */
static void lend_compares(struct custom_stage *stage, const struct entry *entry) {
    const struct engine *engine = stage->engine;
    const struct trial *log = &stage->trial;
    struct attempt attempt = {.operation = "compare",
                              .activity = ACTIVITY_COMPARE,
                              .parent = entry,
                              .flags = EXEC_LOG_COMPARES};
    trial_run(&stage->trial, engine, attempt, entry->input);
    struct logged_run run = {entry->input, log->compares, log->compare_count};
    for (size_t i = 0; i < MIN(log->compare_count, COMPARES_LENT); i++) {
        struct side side;
        size_t age = i % 2 ? rng_below(engine->rng, log->compare_count) : i / 2;
        if (side_get(run, 2 * (log->compare_count - 1 - age), &side) && !side_is_met(&side))
            exec_lend_compare(engine->executor, side.compare);
    }
}

static void fuzz_with_target(struct custom_stage *stage, const struct entry *entry, size_t count) {
    const struct engine *engine = stage->engine;
    size_t max_size = MIN(entry->input.size + TARGET_GROWTH, evaluator_max_size(engine->evaluator));
    lend_compares(stage, entry);
    lend_tokens(engine, engine->user_tokens);
    lend_tokens(engine, engine->learnt_tokens);
    evaluator_begin(engine->evaluator, &(struct attempt){.operation = "custom",
                                                         .parent = entry,
                                                         .mutant_limit = max_size,
                                                         .mutation_seed = rng_next(engine->rng)});
    for (size_t i = 0; i < count && !evaluator_stopped(engine->evaluator); i++)
        evaluator_add(engine->evaluator, entry->input, 0);
    evaluator_end(engine->evaluator);
    exec_recall_loans(engine->executor);
}

void custom_stage_fuzz(struct custom_stage *stage, const struct entry *entry, size_t count) {
    CUSTOM_EACH_WITH(fuzz, library, stage->custom) {
        fuzz_with(stage, library, entry, count);
    }
    if (exec_info(stage->engine->executor)->custom_mutator)
        fuzz_with_target(stage, entry, count);
}

size_t custom_stage_edit(struct custom_stage *stage, uint8_t *mutant, size_t size,
                         size_t capacity) {
    CUSTOM_EACH_WITH(havoc_mutation, library, stage->custom) {
        uint8_t (*percent)(void *) = library->havoc_mutation_probability;
        if (!rng_percent(stage->engine->rng,
                         percent ? percent(library->data) : DEFAULT_EDIT_PERCENT))
            continue;
        uint8_t *out = NULL;
        size_t edited = library->havoc_mutation(library->data,
                                                copy_of(stage->input, (struct bytes){mutant, size}),
                                                size, &out, capacity);
        if (out && edited)
            memcpy(mutant, out, size = MIN(edited, capacity));
    }
    return size;
}
