/* The stage that takes up what an earlier run had learnt, and then saves it from time to time: the
 * checkpoint, sp_state.json, the coverage of the source and ijon_max/. */
#include "sp_engine/store/checkpoint.h"
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/stage/frontier.h"
#include "sp_engine/stage/seeds.h"
#include "sp_engine/stage/stage.h"
#include "sp_engine/store/coverage_file.h"
#include "sp_engine/store/journal.h"
#include "sp_engine/store/state_file.h"

#include <unistd.h>

/* A kill loses at most this much, and the time that one turn or plan takes. */
#define LONGEST_GAP_NS (20 * NS_PER_SECOND)
#define GAP_PER_COST 100

struct checkpoint_stage {
    const struct engine *engine;
    bool resumed;
    struct checkpoint_head head;
    struct journal *journal;
    uint32_t maxima_stamp; /* That of the IJON_MAX pool when ijon_max/ was last written. */
    /* An earlier run's state file says more than we could, until a whole plan has been made. */
    bool keeps_state_file;
    int64_t source_size; /* Of the log in sp_source; -1 until that has been written. */
    uint64_t source_hash;
    uint64_t next_ns, gap_ns, spent_ns; /* Real time, since a kill does not count executions. */
};

static void adopt(void *self, struct feedback *saved) {
    const struct engine *engine = ((struct checkpoint_stage *)self)->engine;
    feedbacks_make_room(engine->feedbacks);
    struct feedback *feedback = feedbacks_add(engine->feedbacks, &saved->identity);
    if (feedback_is_annotated(feedback)) {
        feedback->account = saved->account;
        frontier_replay(engine->frontier, feedback, saved->pool);
    } else {
        feedback_inherit(feedback, saved);
    }
    feedbacks_count_memory(engine->feedbacks, feedback);
}

static void adopt_label(void *self, struct known_label known) {
    planner_hear_label(((struct checkpoint_stage *)self)->engine->planner, known);
}

static void resume(struct checkpoint_stage *stage) {
    const struct engine *engine = stage->engine;
    char *path = xformat("%s/" CHECKPOINT_NAME, output_dir(engine->output));
    engine_read_tables(engine); /* The seeds may have loaded libraries. */
    const char *problem =
        checkpoint_read(path, &stage->head,
                        &(struct checkpoint_reader){feedbacks_pool_limit(engine->feedbacks), adopt,
                                                    stage, adopt_label});
    if (problem) {
        char *kept = xformat("%s.unread", path);
        rename(path, kept);
        note("Not all of '%s' could be used: %s. It is kept as '%s'; what it held will be learnt "
             "again.",
             path, problem, kept);
        free(kept);
    }
    free(path);
    planner_resume(engine->planner, stage->head.epoch);
    path = xformat("%s/" STATE_FILE_NAME, output_dir(engine->output));
    stage->keeps_state_file = engine->inferring && stage->head.epoch && access(path, F_OK) == 0;
    free(path);
    /* Saving after a replay that was cut short would drop the rest. */
    stage->resumed = !evaluator_stopped(engine->evaluator);
}

static void write_checkpoint(struct checkpoint_stage *stage) {
    const struct engine *engine = stage->engine;
    const struct feedback **recorded = xcalloc(feedbacks_count(engine->feedbacks), sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < feedbacks_count(engine->feedbacks); i++)
        if (feedback_has_record(feedbacks_get(engine->feedbacks, i)))
            recorded[count++] = feedbacks_get(engine->feedbacks, i);
    struct label_list labels = labels_all(planner_labels(engine->planner));
    journal_save(stage->journal, &stage->head, recorded, count, labels);
    free(labels.items);
    free(recorded);
}

static void write_maxima(struct checkpoint_stage *stage) {
    const struct engine *engine = stage->engine;
    const struct pool *pool = feedbacks_annotated(engine->feedbacks, SP_CELL_MAX)->pool;
    for (uint32_t i = 0; i < pool_count(pool); i++) {
        if (pool_cell(pool, i)->stamp <= stage->maxima_stamp)
            continue;
        char name[32];
        snprintf(name, sizeof name, "ijon_max/%u", (pool_bests(pool)[i].key - 1) % SP_MAX_SLOTS);
        output_write(engine->output, name, pool_cell(pool, i)->input);
    }
    stage->maxima_stamp = pool_stamp(pool);
}

static void write_coverage(struct checkpoint_stage *stage) {
    const struct engine *engine = stage->engine;
    const char *dir = output_dir(engine->output);
    if (stage->source_size != exec_source_size(engine->executor)) {
        struct bytes log = exec_source(engine->executor);
        stage->source_size = (int64_t)log.size;
        stage->source_hash = source_file_write(dir, log);
        free((void *)log.data);
    }
    if (!stage->source_size)
        return;
    struct coverage_record record = {stage->source_hash, seeds_tally(engine->seeds)->entries_left,
                                     .operands = *engine->operands};
    record.tallies = engine_edges_taken(engine, true, &record.tally_count);
    coverage_file_write(dir, &record);
    free(record.tallies);
    ledger_save_paths(engine->ledger);
}

static void save(void *self) {
    struct checkpoint_stage *stage = self;
    const struct engine *engine = stage->engine;
    uint64_t start_ns = monotonic_ns(), now_ns = clock_now(engine->clock);
    write_coverage(stage);
    if (!stage->resumed)
        return;
    stage->head.epoch = planner_epoch(engine->planner);
    timeline_add(&stage->head.timeline,
                 (struct moment){.run_ms = ledger_totals(engine->ledger).run_ms,
                                 .edges = coverage_edges(engine->coverage),
                                 .cells = feedbacks_cells(engine->feedbacks),
                                 .state_share = feedbacks_share(engine->feedbacks, now_ns)});
    write_checkpoint(stage);
    if (!stage->keeps_state_file)
        state_file_write(engine->output,
                         &(struct state_view){&engine->options->inference, engine->planner,
                                              engine->feedbacks, &stage->head.timeline, now_ns});
    write_maxima(stage);
    /* Cells come and go, and the holes that they leave would add up over days. */
    release_free_memory();
    uint64_t cost_ns = monotonic_ns() - start_ns;
    stage->gap_ns = MIN(MAX(stage->gap_ns * 2, cost_ns * GAP_PER_COST), LONGEST_GAP_NS);
    stage->next_ns = monotonic_ns() + stage->gap_ns;
    stage->spent_ns += cost_ns;
}

static bool ready(void *self) {
    struct checkpoint_stage *stage = self;
    /* This is not asked after a plan that the end of the run cut short. */
    stage->keeps_state_file &= !planner_current(stage->engine->planner)->verdicts;
    return monotonic_ns() >= stage->next_ns;
}

static void run(void *self, uint64_t budget_ns) {
    (void)budget_ns;
    struct checkpoint_stage *stage = self;
    if (!stage->resumed)
        resume(stage);
    save(stage);
}

static void describe(const void *self, struct status *status) {
    status->checkpoint_ms = ((const struct checkpoint_stage *)self)->spent_ns / NS_PER_MS;
}

static void release(void *self) {
    journal_free(((struct checkpoint_stage *)self)->journal);
    free(self);
}

struct stage checkpoint_stage(const struct engine *engine) {
    struct checkpoint_stage *stage = xcalloc(1, sizeof *stage);
    *stage = (struct checkpoint_stage){engine, .journal = journal_new(output_dir(engine->output)),
                                       .source_size = -1, .gap_ns = NS_PER_SECOND / 2};
    return (struct stage){STAGE_ON_DEMAND, ready, run, describe, save, release, stage};
}
