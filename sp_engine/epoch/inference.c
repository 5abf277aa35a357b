#include "sp_engine/epoch/inference.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/epoch/checkpoint.h"
#include "sp_engine/epoch/planner.h"
#include "sp_engine/epoch/sharing.h"
#include "sp_engine/epoch/state_file.h"
#include "sp_engine/schedule/epochs.h"
#include "sp_engine/schedule/shares.h"
#include "sp_engine/stage/frontier.h"
#include "sp_engine/stage/grafting.h"

#include <stdio.h>
#include <unistd.h>

/* A kill loses at most this much, and the time that one turn or plan takes. */
#define CHECKPOINT_NS (20 * NS_PER_SECOND)
/* New hit counts are weak evidence of progress. */
#define COUNT_PAY 0.05

/* The readings at the start of a turn. */
struct meter {
    uint64_t now_ns, crashes;
    struct runner_totals runner;
};

struct inference {
    const struct workbench *bench;
    const struct casualties *casualties;
    bool inferring, resumed;
    bool relabelling; /* An earlier run's state file says more than we could yet. */
    struct roster *roster;
    struct planner *planner;
    struct frontier *frontier;
    struct grafting *grafting; /* NULL if the settings leave it out. */
    struct sharing *sharing;
    struct checkpoint_head head;
    struct epochs epochs;
    struct shares shares;
    struct meter meter;
    uint64_t planning_ns;
    uint64_t next_save_ns, save_gap_ns; /* Real time: a kill does not count executions. */
};

struct inference *inference_new(const struct workbench *bench,
                                const struct casualties *casualties) {
    const struct inference_options *options = &bench->options->inference;
    struct inference *inference = xcalloc(1, sizeof *inference);
    inference->bench = bench;
    inference->casualties = casualties;
    inference->inferring = options->kinds && exec_info(bench->executor)->native;
    /* As much again as the pools' part is needed while a checkpoint is made. */
    inference->roster = roster_new(options->memory_limit / 8 * 3);
    inference->planner = planner_new(bench, inference->roster, options->memory_limit / 4);
    inference->frontier = frontier_new(bench, inference->roster);
    if (options->rules == RULES_DEFAULT && !options->random && options->kinds >> FEEDBACK_SET & 1)
        inference->grafting = grafting_new(bench, planner_tables(inference->planner));
    inference->sharing =
        sharing_new(bench, inference->roster, inference->planner, inference->frontier);
    inference->save_gap_ns = NS_PER_SECOND / 2;
    for (int source = SP_CELL_MARK; source < SP_CELL_SOURCES; source++)
        runner_set_pool(bench->runner, source, roster_hinted(inference->roster, source)->pool);
    planner_read_tables(inference->planner);
    return inference;
}

void inference_free(struct inference *inference) {
    if (!inference)
        return;
    sharing_free(inference->sharing);
    grafting_free(inference->grafting);
    frontier_free(inference->frontier);
    planner_free(inference->planner);
    roster_free(inference->roster);
    free(inference);
}

static void adopt(void *context, struct feedback *saved) {
    struct inference *inference = context;
    struct feedback *feedback = roster_add(inference->roster, &saved->identity);
    if (!feedback)
        return;
    if (feedback_is_hinted(feedback)) {
        feedback->account = saved->account;
        frontier_replay(inference->frontier, feedback, planner_catalog(inference->planner),
                        saved->pool);
    } else {
        feedback_inherit(feedback, saved);
        roster_reweigh_one(inference->roster, feedback);
    }
}

static void adopt_label(void *context, struct known_label known) {
    planner_hear_label(((struct inference *)context)->planner, known);
}

void inference_resume(struct inference *inference) {
    const struct workbench *bench = inference->bench;
    char *path = xformat("%s/" CHECKPOINT_NAME, output_dir(bench->output));
    planner_read_tables(inference->planner); /* The seeds may have loaded libraries. */
    const char *problem =
        checkpoint_read(path, &inference->head,
                        &(struct checkpoint_reader){roster_pool_limit(inference->roster), adopt,
                                                    inference, adopt_label});
    if (problem) {
        char *kept = xformat("%s.unread", path);
        rename(path, kept);
        note("Not all of '%s' could be used: %s. It is kept as '%s'; what it held will be learnt "
             "again.",
             path, problem, kept);
        free(kept);
    }
    free(path);
    inference->epochs = epochs_start(bench->options->inference.epoch_ms * NS_PER_MS,
                                     inference->head.epoch, clock_now(bench->clock));
    path = xformat("%s/" STATE_FILE_NAME, output_dir(bench->output));
    inference->relabelling =
        inference->inferring && inference->head.epoch && access(path, F_OK) == 0;
    free(path);
    /* Saving after a replay that was cut short would drop the rest. */
    inference->resumed = !runner_stopped(bench->runner);
}

static void write_checkpoint(struct inference *inference) {
    const struct feedback **recorded = xcalloc(roster_count(inference->roster), sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < roster_count(inference->roster); i++)
        if (feedback_has_record(roster_get(inference->roster, i)))
            recorded[count++] = roster_get(inference->roster, i);
    inference->head.epoch = inference->epochs.number;
    struct label_list labels = label_book_all(planner_labels(inference->planner));
    struct bytes packed =
        checkpoint_pack(&inference->head, recorded, count, POOL_CELL_LIMIT, labels);
    output_write(inference->bench->output, CHECKPOINT_NAME, packed);
    free((void *)packed.data);
    free(labels.items);
    free(recorded);
}

static void write_state_file(struct inference *inference) {
    state_file_write(inference->bench->output,
                     &(struct state_view){.options = &inference->bench->options->inference,
                                          .epoch = inference->epochs.number,
                                          .catalog = planner_catalog(inference->planner),
                                          .verdicts = planner_verdicts(inference->planner),
                                          .roster = inference->roster,
                                          .timeline = &inference->head.timeline});
}

static void write_maxima(const struct inference *inference) {
    const struct pool *pool = roster_hinted(inference->roster, SP_CELL_MAX)->pool;
    for (uint32_t i = 0; i < pool_count(pool); i++) {
        char name[32];
        snprintf(name, sizeof name, "ijon_max/%u", (pool_bests(pool)[i].key - 1) % SP_MAX_SLOTS);
        output_write(inference->bench->output, name, pool_cell(pool, i)->input);
    }
}

void inference_save(struct inference *inference) {
    const struct workbench *bench = inference->bench;
    if (!inference->resumed)
        return;
    timeline_add(&inference->head.timeline,
                 (struct moment){.run_ms = ledger_totals(bench->ledger).run_ms,
                                 .edges = coverage_edges(bench->coverage),
                                 .cells = roster_cells(inference->roster),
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
    const struct clock *clock = inference->bench->clock;
    uint64_t start_ns = clock_now(clock);
    planner_read_tables(inference->planner);
    if (inference->grafting)
        grafting_read_guards(inference->grafting);
    planner_plan(inference->planner, epochs_trace_budget(&inference->epochs));
    inference->relabelling &= runner_stopped(inference->bench->runner);
    sharing_divide(inference->sharing);
    uint64_t cost_ns = clock_now(clock) - start_ns;
    inference->planning_ns += cost_ns;
    epochs_advance(&inference->epochs, clock_now(clock), cost_ns);
}

void inference_tend(struct inference *inference, const struct sync *sync) {
    if (!inference->inferring)
        planner_read_tables(inference->planner); /* For the dictionary. */
    else if (epochs_due(&inference->epochs, clock_now(inference->bench->clock),
                        shares_due_to_state(&inference->shares)))
        begin_epoch(inference);
    sharing_tend(inference->sharing, sync, inference->inferring ? inference->epochs.number : 0);
    if (monotonic_ns() >= inference->next_save_ns)
        inference_save(inference);
}

/* The clock stands still while a hang is confirmed. That takes as long as a thousand turns,
 * and would silence whichever feedback happened to find the hang. */
static struct meter read_meter(const struct inference *inference) {
    const struct casualty_counts *casualties = casualties_counts(inference->casualties);
    return (struct meter){clock_now(inference->bench->clock) - casualties->second_chances_ns,
                          casualties->new_crashes, *runner_totals(inference->bench->runner)};
}

static void count_turn(struct inference *inference, enum side side, const struct meter *end) {
    const struct meter *start = &inference->meter;
    /* An annotation says that its state is progress, so it pays as edges do. */
    uint64_t finds = end->runner.new_edges - start->runner.new_edges + end->runner.hinted_advances -
                     start->runner.hinted_advances;
    double pay =
        (double)finds + COUNT_PAY * (double)(end->runner.new_counts - start->runner.new_counts);
    shares_count_turn(&inference->shares, side, end->now_ns - start->now_ns, pay,
                      coverage_edges(inference->bench->coverage));
}

void inference_count_edge_turn(struct inference *inference) {
    struct meter end = read_meter(inference);
    count_turn(inference, SIDE_EDGES, &end);
}

static struct feedback *choose(struct inference *inference) {
    int percent = inference->bench->options->inference.max_queue_percent;
    struct feedback *feedback = NULL;
    if (percent >= 0 && rng_percent(inference->bench->rng, percent))
        feedback = roster_next(inference->roster, ROSTER_MAXIMISING);
    if (!feedback && shares_next(&inference->shares) == SIDE_STATE)
        feedback = roster_next(inference->roster, percent < 0 ? ROSTER_ANY : ROSTER_NOT_MAXIMISING);
    return feedback;
}

static void review(struct inference *inference, struct feedback *feedback) {
    const struct account *account = &feedback->account;
    uint32_t cells = pool_count(feedback->pool);
    if (feedback_is_hinted(feedback))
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
    if (inference->grafting)
        shares_count_grafts(&inference->shares, end->now_ns - inference->meter.now_ns, grafted,
                            queue_counts(inference->bench->queue)->favoured,
                            grafting_effort_ns(inference->grafting));
}

static bool graft_turn(struct inference *inference) {
    const bool *allowed = planner_allowed(inference->planner);
    if (!inference->grafting || !allowed || !shares_grafts_are_due(&inference->shares) ||
        !grafting_turn(inference->grafting, allowed))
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
    account_count_turn(&feedback->account, end.runner.inputs - start->runner.inputs,
                       end.now_ns - start->now_ns, end.runner.new_edges - start->runner.new_edges,
                       end.crashes - start->crashes);
    review(inference, feedback);
    roster_charge(inference->roster, feedback, end.now_ns - start->now_ns);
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
    const struct roster *roster = inference->roster;
    status->inferring = inference->inferring;
    status->epoch = inference->epochs.number;
    status->inference_ms = inference->planning_ns / NS_PER_MS;
    status->sync_ms += sharing_spent_ns(inference->sharing) / NS_PER_MS;
    status->variables = planner_catalog(inference->planner)->variable_count;
    status->traced_variables = planner_traced_variables(inference->planner);
    status->state_share = shares_had_by_state(&inference->shares);
    status->cells = roster_cells(roster);
    for (size_t i = 0; i < roster_count(roster); i++) {
        const struct feedback *feedback = roster_get(roster, i);
        if (feedback->standing != STANDING_PLANNED)
            continue;
        status->candidates += !feedback_is_hinted(feedback);
        if (pool_count(feedback->pool))
            list_if_busy(status, feedback, roster_share(roster, i) * status->state_share);
    }
}
