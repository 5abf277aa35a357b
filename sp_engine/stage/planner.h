/* planner.h: turns an epoch's traces into labels, and labels into the feedbacks's
 * feedbacks. Owns the catalog of the target's variables. */
#ifndef SP_ENGINE_STAGE_PLANNER_H
#define SP_ENGINE_STAGE_PLANNER_H

#include "sp_engine/stage/engine.h"
#include "sp_engine/state/feedbacks.h"
#include "sp_engine/state/labels.h"
#include "sp_engine/state/tables.h"

struct planner;

/* Borrows both. Summaries take at most `memory_limit` bytes. */
struct planner *planner_new(const struct engine *engine, struct feedbacks *feedbacks,
                            size_t memory_limit);
void planner_free(struct planner *planner); /* Accepts NULL. */

/* Reads the tables of units that the target has loaded since the last call. If
 * there were any, the verdicts are gone until the next plan. */
void planner_read_tables(struct planner *planner);

/* Traces for about `budget_ns`, classifies the variables of the tables that have been read, and
 * brings the feedbacks up to date. */
void planner_plan(struct planner *planner, uint64_t budget_ns);

/* Adds to the feedbacks what should follow a feedback that has saturated. */
void planner_widen(struct planner *planner, struct feedback *feedback);

/* Decides the standing of a feedback that came from a file. */
void planner_place(struct planner *planner, struct feedback *feedback);

/* The traced input that moved the feedback's rarest variable most, once for each plan; otherwise
 * an empty one. In a large program, few of the queue's inputs reach any one variable. */
struct bytes planner_take_example(const struct planner *planner, struct feedback *feedback);

/* Takes a label from a file into the next plan. One for an unknown variable is dropped. */
void planner_hear_label(struct planner *planner, struct known_label known);
const struct labels *planner_labels(const struct planner *planner);

const struct tables *planner_tables(const struct planner *planner);
const struct catalog *planner_catalog(const struct planner *planner);

/* For each variable, whether it is stable and the user allows it. NULL while there is no plan. */
const bool *planner_allowed(const struct planner *planner);

/* One per variable of the catalog; NULL before the first plan. */
const struct verdict *planner_verdicts(const struct planner *planner);
uint32_t planner_traced_variables(const struct planner *planner);

#endif
