#include "sp_engine/stage/trim.h"

#include "sp_base/alloc.h"
#include "sp_engine/session/outline.h"
#include "sp_engine/stage/trial.h"

/* The smallest block tried is this fraction of the input. */
#define FINEST_DIVISION 16

struct trimming {
    const struct engine *engine;
    const struct entry *entry;
    struct trial trial;
    bool has_signature;
    uint64_t signature;
    size_t size;
    uint8_t shortest[];
};

static bool run_for_signature(struct trimming *trimming, struct bytes input, uint64_t *signature) {
    struct attempt attempt = {
        .operation = "trim", .activity = ACTIVITY_TRIM, .parent = trimming->entry};
    struct trial *trial = &trimming->trial;
    if (!trial_run(trial, trimming->engine, attempt, input))
        return false;
    *signature = coverage_signature(trimming->engine->coverage, trial->hits, trial->hit_count);
    return true;
}

struct trimming *trim_begin(const struct engine *engine, const struct entry *entry) {
    struct trimming *trimming = xcalloc(1, sizeof *trimming + entry->input.size);
    *trimming = (struct trimming){.engine = engine, .entry = entry, .size = entry->input.size};
    memcpy(trimming->shortest, entry->input.data, entry->input.size);
    trimming->has_signature = run_for_signature(trimming, entry->input, &trimming->signature);
    return trimming;
}

bool trim_offer(struct trimming *trimming, struct bytes input) {
    uint64_t signature;
    if (!trimming->has_signature || input.size > trimming->size ||
        input.size < MAX(trimming->engine->options->mutation.min_size, 1) ||
        !run_for_signature(trimming, input, &signature) || signature != trimming->signature)
        return false;
    memcpy(trimming->shortest, input.data, trimming->size = input.size);
    return true;
}

void trim_end(struct trimming *trimming) {
    const struct entry *entry = trimming->entry;
    struct bytes trimmed = {trimming->shortest, trimming->size};
    if (trimmed.size < entry->input.size) {
        queue_replace(trimming->engine->queue, entry->id, trimmed);
        output_rewrite(trimming->engine->output, entry->id, trimmed);
    }
    trial_release(&trimming->trial);
    free(trimming);
}

static void offer_without(struct trimming *trimming, uint8_t *scratch, size_t at, size_t length) {
    memcpy(scratch, trimming->shortest, at);
    memcpy(scratch + at, trimming->shortest + at + length, trimming->size - at - length);
    trim_offer(trimming, (struct bytes){scratch, trimming->size - length});
}

/* From the end, since an event is needless more often once those after it have gone. */
static void drop_events(struct trimming *trimming, uint8_t *scratch, uint64_t deadline_ns) {
    const struct engine *engine = trimming->engine;
    for (size_t end = trimming->size, start;
         end && clock_now(engine->clock) < deadline_ns && !evaluator_stopped(engine->evaluator);
         end = start) {
        start = outline_boundary((struct bytes){trimming->shortest, trimming->size}, end - 1);
        offer_without(trimming, scratch, start, end - start);
    }
}

void trim_entry(const struct engine *engine, const struct entry *entry, uint64_t budget_ns) {
    if (entry->input.size < 4)
        return;
    uint64_t deadline_ns = clock_now(engine->clock) + budget_ns;
    struct trimming *trimming = trim_begin(engine, entry);
    uint8_t *scratch = xrealloc(NULL, entry->input.size, 1);
    if (engine->editor)
        drop_events(trimming, scratch, deadline_ns);
    for (size_t block = trimming->size / 2; block > trimming->size / (2 * FINEST_DIVISION);
         block /= 2)
        /* From the end, where most needless bytes are. */
        for (size_t end = trimming->size; end >= block && clock_now(engine->clock) < deadline_ns &&
                                          !evaluator_stopped(engine->evaluator);
             end -= block)
            offer_without(trimming, scratch, end - block, block);
    free(scratch);
    trim_end(trimming);
}
