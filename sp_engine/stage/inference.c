#include "sp_engine/stage/inference.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/schedule/epochs.h"
#include "sp_engine/schedule/shares.h"
#include "sp_engine/stage/frontier.h"
#include "sp_engine/stage/graft.h"
#include "sp_engine/stage/planner.h"
#include "sp_engine/stage/sharing.h"
#include "sp_engine/store/checkpoint.h"
#include "sp_engine/store/state_file.h"

#include <stdio.h>
#include <unistd.h>

/* A kill loses at most this much, and the time that one turn or plan takes. */
#define CHECKPOINT_NS (20 * NS_PER_SECOND)
/* New hit counts are weak evidence of progress. */
#define COUNT_PAY 0.05

/* The readings at the start of a turn. */
struct meter {
    uint64_t now_ns, crashes;
    struct evaluator_totals evaluator;
};

struct inference {
    const struct engine *engine;
    const struct objective *objective;
    bool inferring, resumed;
    bool relabelling; /* An earlier run's state file says more than we could yet. */
    struct feedbacks *feedbacks;
    struct planner *planner;
    struct frontier *frontier;
    struct graft_stage *graft_stage; /* NULL if the settings leave it out. */
    struct sharing *sharing;
    struct checkpoint_head head;
    struct epochs epochs;
    struct shares shares;
    struct meter meter;
    uint64_t planning_ns;
    uint64_t next_save_ns, save_gap_ns; /* Real time: a kill does not count executions. */
};

struct inference *inference_new(const struct engine *engine, const struct objective *objective) {
    const struct inference_options *options = &engine->options->inference;
    struct inference *inference = xcalloc(1, sizeof *inference);
    inference->engine = engine;
    inference->objective = objective;
    inference->inferring = options->kinds && exec_info(engine->executor)->native;
    /* As much again as the pools' part is needed while a checkpoint is made. */
    inference->feedbacks = feedbacks_new(options->memory_limit / 8 * 3);
    inference->planner = planner_new(engine, inference->feedbacks, options->memory_limit / 4);
    inference->frontier = frontier_new(engine, inference->feedbacks);
    if (options->rules == RULES_DEFAULT && !options->random && options->kinds >> FEEDBACK_SET & 1)
        inference->graft_stage = graft_stage_new(engine, planner_tables(inference->planner));
    inference->sharing =
        sharing_new(engine, inference->feedbacks, inference->planner, inference->frontier);
    inference->save_gap_ns = NS_PER_SECOND / 2;
    for (int source = SP_CELL_MARK; source < SP_CELL_SOURCES; source++)
        evaluator_set_pool(engine->evaluator, source,
                           feedbacks_annotated(inference->feedbacks, source)->pool);
    planner_read_tables(inference->planner);
    return inference;
}

void inference_free(struct inference *inference) {
    if (!inference)
        return;
    sharing_free(inference->sharing);
    graft_stage_free(inference->graft_stage);
    frontier_free(inference->frontier);
    planner_free(inference->planner);
    feedbacks_free(inference->feedbacks);
    free(inference);
}

static void adopt(void *context, struct feedback *saved) {
    struct inference *inference = context;
    struct feedback *feedback = feedbacks_add(inference->feedbacks, &saved->identity);
    if (!feedback)
        return;
    if (feedback_is_annotated(feedback)) {
        feedback->account = saved->account;
        frontier_replay(inference->frontier, feedback, planner_catalog(inference->planner),
                        saved->pool);
    } else {
        feedback_inherit(feedback, saved);
        feedbacks_reweigh_one(inference->feedbacks, feedback);
    }
}

static void adopt_label(void *context, struct known_label known) {
    planner_hear_label(((struct inference *)context)->planner, known);
}

void inference_resume(struct inference *inference) {
    const struct engine *engine = inference->engine;
    char *path = xformat("%s/" CHECKPOINT_NAME, output_dir(engine->output));
    planner_read_tables(inference->planner); /* The seeds may have loaded libraries. */
    const char *problem =
        checkpoint_read(path, &inference->head,
                        &(struct checkpoint_reader){feedbacks_pool_limit(inference->feedbacks),
                                                    adopt, inference, adopt_label});
    if (problem) {
        char *kept = xformat("%s.unread", path);
        rename(path, kept);
        note("Not all of '%s' could be used: %s. It is kept as '%s'; what it held will be learnt "
             "again.",
             path, problem, kept);
        free(kept);
    }
    free(path);
    inference->epochs = epochs_start(engine->options->inference.epoch_ms * NS_PER_MS,
                                     inference->head.epoch, clock_now(engine->clock));
    path = xformat("%s/" STATE_FILE_NAME, output_dir(engine->output));
    inference->relabelling =
        inference->inferring && inference->head.epoch && access(path, F_OK) == 0;
    free(path);
    /* Saving after a replay that was cut short would drop the rest. */
    inference->resumed = !evaluator_stopped(engine->evaluator);
}

static void write_checkpoint(struct inference *inference) {
    const struct feedback **recorded =
        xcalloc(feedbacks_count(inference->feedbacks), sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < feedbacks_count(inference->feedbacks); i++)
        if (feedback_has_record(feedbacks_get(inference->feedbacks, i)))
            recorded[count++] = feedbacks_get(inference->feedbacks, i);
    inference->head.epoch = inference->epochs.number;
    struct label_list labels = labels_all(planner_labels(inference->planner));
    struct bytes packed =
        checkpoint_pack(&inference->head, recorded, count, POOL_CELL_LIMIT, labels);
    output_write(inference->engine->output, CHECKPOINT_NAME, packed);
    free((void *)packed.data);
    free(labels.items);
    free(recorded);
}

static void write_state_file(struct inference *inference) {
    state_file_write(inference->engine->output,
                     &(struct state_view){.options = &inference->engine->options->inference,
                                          .epoch = inference->epochs.number,
                                          .catalog = planner_catalog(inference->planner),
                                          .verdicts = planner_verdicts(inference->planner),
                                          .feedbacks = inference->feedbacks,
                                          .timeline = &inference->head.timeline});
}

static void write_maxima(const struct inference *inference) {
    const struct pool *pool = feedbacks_annotated(inference->feedbacks, SP_CELL_MAX)->pool;
    for (uint32_t i = 0; i < pool_count(pool); i++) {
        char name[32];
        snprintf(name, sizeof name, "ijon_max/%u", (pool_bests(pool)[i].key - 1) % SP_MAX_SLOTS);
        output_write(inference->engine->output, name, pool_cell(pool, i)->input);
    }
}

void inference_save(struct inference *inference) {
    const struct engine *engine = inference->engine;
    if (!inference->resumed)
        return;
    timeline_add(&inference->head.timeline,
                 (struct moment){.run_ms = ledger_totals(engine->ledger).run_ms,
                                 .edges = coverage_edges(engine->coverage),
                                 .cells = feedbacks_cells(inference->feedbacks),
                                 .state_share = shares_had_by_state(&inference->shares)});
    write_checkpoint(inference);
    if (!inference->relabelling)
        write_state_file(inference);
    write_maxima(inference);
    /* Pools come and go, and the holes that they leave would add up over days. */
    release_free_memory();
    inference->save_gap_ns = MIN(inference->save_gap_ns * 2, CHECKPOINT_NS);
    inference->next_save_ns = monotonic_ns() + inference->save_gap_ns;
}

static void begin_epoch(struct inference *inference) {
    const struct clock *clock = inference->engine->clock;
    uint64_t start_ns = clock_now(clock);
    planner_read_tables(inference->planner);
    if (inference->graft_stage)
        graft_stage_read_conditions(inference->graft_stage);
    planner_plan(inference->planner, epochs_trace_budget(&inference->epochs));
    inference->relabelling &= evaluator_stopped(inference->engine->evaluator);
    sharing_divide(inference->sharing);
    uint64_t cost_ns = clock_now(clock) - start_ns;
    inference->planning_ns += cost_ns;
    epochs_advance(&inference->epochs, clock_now(clock), cost_ns);
}

void inference_tend(struct inference *inference, const struct sync *sync) {
    if (!inference->inferring)
        planner_read_tables(inference->planner); /* For the dictionary. */
    else if (epochs_due(&inference->epochs, clock_now(inference->engine->clock),
                        shares_due_to_state(&inference->shares)))
        begin_epoch(inference);
    sharing_tend(inference->sharing, sync, inference->inferring ? inference->epochs.number : 0);
    if (monotonic_ns() >= inference->next_save_ns)
        inference_save(inference);
}

/* The clock stands still while a hang is confirmed. That takes as long as a thousand turns,
 * and would silence whichever feedback happened to find the hang. */
static struct meter read_meter(const struct inference *inference) {
    const struct objective_counts *objective = objective_counts(inference->objective);
    return (struct meter){clock_now(inference->engine->clock) - objective->second_chances_ns,
                          objective->new_crashes, *evaluator_totals(inference->engine->evaluator)};
}

static void count_turn(struct inference *inference, enum side side, const struct meter *end) {
    const struct meter *start = &inference->meter;
    /* An annotation says that its state is progress, so it pays as edges do. */
    uint64_t finds = end->evaluator.new_edges - start->evaluator.new_edges +
                     end->evaluator.annotated_advances - start->evaluator.annotated_advances;
    double pay = (double)finds +
                 COUNT_PAY * (double)(end->evaluator.new_counts - start->evaluator.new_counts);
    shares_count_turn(&inference->shares, side, end->now_ns - start->now_ns, pay,
                      coverage_edges(inference->engine->coverage));
}

void inference_count_edge_turn(struct inference *inference) {
    struct meter end = read_meter(inference);
    count_turn(inference, SIDE_EDGES, &end);
}

static struct feedback *choose(struct inference *inference) {
    int percent = inference->engine->options->inference.max_queue_percent;
    struct feedback *feedback = NULL;
    if (percent >= 0 && rng_percent(inference->engine->rng, percent))
        feedback = feedbacks_next(inference->feedbacks, FEEDBACKS_MAXIMISING);
    if (!feedback && shares_next(&inference->shares) == SIDE_STATE)
        feedback = feedbacks_next(inference->feedbacks,
                                  percent < 0 ? FEEDBACKS_ANY : FEEDBACKS_NOT_MAXIMISING);
    return feedback;
}

static void review(struct inference *inference, struct feedback *feedback) {
    const struct account *account = &feedback->account;
    uint32_t cells = pool_count(feedback->pool);
    if (feedback_is_annotated(feedback))
        return;
    if (pool_is_full(feedback->pool) || account_is_noise(account, cells)) {
        feedback_retire(feedback);
    } else if ((feedback->identity.kind == FEEDBACK_PERM ? account_is_roomy(account, cells)
                                                         : account_is_saturated(account, cells)) &&
               account->executions > 2 * feedback->widened_at) {
        /* Again now and then, since later epochs know better neighbours. */
        feedback->widened_at = account->executions;
        planner_widen(inference->planner, feedback);
    }
}

static void count_state_turn(struct inference *inference, const struct meter *end, bool grafted) {
    count_turn(inference, SIDE_STATE, end);
    if (inference->graft_stage)
        shares_count_grafts(&inference->shares, end->now_ns - inference->meter.now_ns, grafted,
                            queue_counts(inference->engine->queue)->favoured,
                            graft_stage_effort_ns(inference->graft_stage));
}

static bool graft_turn(struct inference *inference) {
    const bool *allowed = planner_allowed(inference->planner);
    if (!inference->graft_stage || !allowed || !shares_grafts_are_due(&inference->shares) ||
        !graft_stage_turn(inference->graft_stage, allowed))
        return false;
    struct meter end = read_meter(inference);
    count_state_turn(inference, &end, true);
    return true;
}

bool inference_turn(struct inference *inference) {
    const struct meter *start = &inference->meter;
    inference->meter = read_meter(inference);
    if (graft_turn(inference))
        return true;
    struct feedback *feedback = choose(inference);
    if (!feedback)
        return false;
    frontier_turn(inference->frontier, feedback, planner_catalog(inference->planner),
                  planner_take_example(inference->planner, feedback));
    struct meter end = read_meter(inference);
    count_state_turn(inference, &end, false);
    account_count_turn(&feedback->account, end.evaluator.inputs - start->evaluator.inputs,
                       end.now_ns - start->now_ns,
                       end.evaluator.new_edges - start->evaluator.new_edges,
                       end.crashes - start->crashes);
    review(inference, feedback);
    feedbacks_charge(inference->feedbacks, feedback, end.now_ns - start->now_ns);
    return true;
}

static void list_if_busy(struct status *status, const struct feedback *feedback, double share) {
    size_t at = status->feedback_count;
    for (; at > 0 && status->feedbacks[at - 1].share < share; at--)
        if (at < STATUS_FEEDBACKS)
            status->feedbacks[at] = status->feedbacks[at - 1];
    if (at == STATUS_FEEDBACKS)
        return;
    status->feedback_count = MIN(status->feedback_count + 1, STATUS_FEEDBACKS);
    status->feedbacks[at] = (struct feedback_status){.status = feedback_status(feedback),
                                                     .cells = pool_count(feedback->pool),
                                                     .executions = feedback->account.executions,
                                                     .edges_paid = feedback->account.edges_paid,
                                                     .share = share};
    snprintf(status->feedbacks[at].name, sizeof status->feedbacks[at].name, "%s", feedback->name);
}

void inference_describe(const struct inference *inference, struct status *status) {
    const struct feedbacks *feedbacks = inference->feedbacks;
    status->inferring = inference->inferring;
    status->epoch = inference->epochs.number;
    status->inference_ms = inference->planning_ns / NS_PER_MS;
    status->sync_ms += sharing_spent_ns(inference->sharing) / NS_PER_MS;
    status->variables = planner_catalog(inference->planner)->variable_count;
    status->traced_variables = planner_traced_variables(inference->planner);
    status->state_share = shares_had_by_state(&inference->shares);
    status->cells = feedbacks_cells(feedbacks);
    for (size_t i = 0; i < feedbacks_count(feedbacks); i++) {
        const struct feedback *feedback = feedbacks_get(feedbacks, i);
        if (feedback->standing != STANDING_PLANNED)
            continue;
        status->candidates += !feedback_is_annotated(feedback);
        if (pool_count(feedback->pool))
            list_if_busy(status, feedback, feedbacks_share(feedbacks, i) * status->state_share);
    }
}
