/* planner.h: all that is known about the target's variables. It gathers traces over all epochs, and
 * makes each epoch's plan from them: labels, scores and candidates. It runs no input. */
#ifndef SP_ENGINE_STATE_PLANNER_H
#define SP_ENGINE_STATE_PLANNER_H

#include "sp_engine/evaluate/coverage.h"
#include "sp_engine/kinds/candidates.h"
#include "sp_engine/options/options.h"
#include "sp_engine/state/feedbacks.h"
#include "sp_engine/state/labels.h"
#include "sp_engine/state/tables.h"

struct planner;

/* Borrows both. Summaries of traces take at most `memory_limit` bytes. */
struct planner *planner_new(const struct inference_options *options, struct feedbacks *feedbacks,
                            size_t memory_limit);
void planner_free(struct planner *planner); /* Accepts NULL. */

/* Reads the tables of units that the target has loaded since the last call, and puts their
 * constants into `constants` unless that is NULL. If there were any, the traces so far are
 * forgotten and there is no plan until the next. */
void planner_read_tables(struct planner *planner, struct executor *executor,
                         struct tokens *constants);

/* See tables_words(). */
const struct tokens *planner_words(const struct planner *planner);

/* Takes a traced run. Call planner_plan() before the plan is used again. */
void planner_add_trace(struct planner *planner, const struct trace *trace, struct bytes input);

/* Notes for each variable what part of its conditions lies in code that has never run. */
void planner_read_conditions(struct planner *planner, const struct executor *executor,
                             const struct coverage *coverage);

/* Begins an epoch, and decides each feedback's standing anew. `unstable` has an element for each
 * variable; `kinds` has a bit for each kind that may be used. */
void planner_plan(struct planner *planner, const bool *unstable, unsigned kinds, uint64_t seed);

/* Decides the standing of a feedback that came from a file. */
void planner_place(struct planner *planner, struct feedback *feedback);

/* The traced input that moved the feedback's rarest variable most, or an empty one. In a large
 * program, few of the queue's inputs reach any one variable. */
struct bytes planner_example(const struct planner *planner, const struct feedback *feedback);

/* Takes a label from a file into the next plan. One for an unknown variable is dropped. */
void planner_hear_label(struct planner *planner, struct known_label known);
const struct labels *planner_labels(const struct planner *planner);

const struct tables *planner_tables(const struct planner *planner);
const struct catalog *planner_catalog(const struct planner *planner);

/* The number of plans made, here and in earlier runs of this campaign. */
uint32_t planner_epoch(const struct planner *planner);
void planner_resume(struct planner *planner, uint32_t epoch);

/* The pointers are NULL while there is no plan, and last until `serial` changes. */
struct plan {
    uint64_t serial;
    struct verdict *verdicts; /* One for each variable, as is the next. */
    bool *allowed;            /* It is stable, and the user allows it. */
    struct ranking *ranking;
    struct candidates *candidates;
    unsigned kinds;
};
const struct plan *planner_current(const struct planner *planner);

/* Takes over a weight for each variable of the catalog, or NULL. Plans then give most of the time
 * to those that have one, until the catalog grows. */
void planner_favour(struct planner *planner, float *weights);

#endif
