/* trace.h: the first step of an epoch. Runs a varied sample of what has been
 * found, and fresh mutants of it, with every probe recording. */
#ifndef SP_ENGINE_STAGE_TRACE_H
#define SP_ENGINE_STAGE_TRACE_H

#include "sp_engine/stage/engine.h"
#include "sp_engine/state/feedbacks.h"

struct tracing;

/* Borrows both. */
struct tracing *tracing_new(const struct engine *engine, const struct feedbacks *feedbacks);
void tracing_free(struct tracing *tracing); /* Accepts NULL. */

/* Adds traces for about `budget_ns`, or a few dozen if that takes longer. Returns
 * their number. */
size_t tracing_sample(struct tracing *tracing, struct summaries *summaries, uint64_t budget_ns);

/* The input of a trace of the last sample, or an empty one if that was not kept.
 * Borrowed until the next sample. */
struct bytes tracing_input(const struct tracing *tracing, uint32_t trace);

/* Executes the target anew, and sets unstable[v] for each variable that a few
 * inputs store differently there than they did in the old process, or in the last
 * epoch. That catches addresses, process ids, counts of runs, and time. */
void tracing_find_unstable(struct tracing *tracing, const struct catalog *catalog, bool *unstable);

#endif
