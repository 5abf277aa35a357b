#include "sp_engine/stage/trial.h"

#include "sp_base/alloc.h"

static void *copy_into(void *array, size_t *capacity, const void *items, size_t count,
                       size_t item_size) {
    return count ? memcpy(grow(array, capacity, count, item_size), items, count * item_size)
                 : array;
}

static void record(void *context, const struct exec_result *run, uint64_t tag,
                   const struct news *news) {
    (void)tag, (void)news;
    struct trial *trial = context;
    enum exec_outcome usual = trial->engine->options->explore_crashes ? EXEC_CRASH : EXEC_OK;
    trial->finished = run->outcome == usual && !run->rejected;
    if (!trial->finished)
        return;
    trial->hit_count = run->hit_count;
    trial->hits =
        copy_into(trial->hits, &trial->hit_capacity, run->hits, run->hit_count, sizeof *run->hits);
    trial->compare_count = run->compare_count;
    trial->compares = copy_into(trial->compares, &trial->compare_capacity, run->compares,
                                run->compare_count, sizeof *run->compares);
}

bool trial_run(struct trial *trial, const struct engine *engine, struct attempt attempt,
               struct bytes input) {
    trial->engine = engine;
    trial->finished = false;
    trial->hit_count = trial->compare_count = 0;
    attempt.flags |= EXEC_REPORT_ALL;
    attempt.listen = record;
    attempt.context = trial;
    evaluator_begin(engine->evaluator, &attempt);
    evaluator_add(engine->evaluator, input, 0);
    evaluator_end(engine->evaluator);
    return trial->finished;
}

void trial_release(struct trial *trial) {
    free(trial->hits);
    free(trial->compares);
}

size_t trial_edges_lost(const struct trial *base, const struct trial *variant) {
    size_t lost = 0, at = 0;
    for (size_t i = 0; i < base->hit_count; i++) {
        uint32_t edge = sp_hit_index(base->hits[i]);
        if (edge >= SP_STATE_BASE)
            break;
        while (at < variant->hit_count && sp_hit_index(variant->hits[at]) < edge)
            at++;
        bool kept = at < variant->hit_count && sp_hit_index(variant->hits[at]) == edge;
        /* An unstable edge comes and goes whatever the input. */
        lost += !kept && !coverage_is_unstable(base->engine->coverage, edge);
    }
    return lost;
}
