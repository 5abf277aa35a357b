/* havoc.h: the havoc stage, which is ordinary coverage-guided fuzzing. Each turn picks a queue
 * entry, trims it and solves its compares if that is due, and runs random mutants of it. */
#ifndef SP_ENGINE_STAGE_HAVOC_H
#define SP_ENGINE_STAGE_HAVOC_H

#include "sp_engine/stage/engine.h"

struct havoc_stage;

struct havoc_stage *havoc_stage_new(const struct engine *engine); /* Borrows it. */
void havoc_stage_free(struct havoc_stage *turns);                 /* Accepts NULL. */

/* Picks an entry and works on it for a few milliseconds. */
void havoc_stage_run(struct havoc_stage *turns);

/* The id of the entry last picked. */
uint32_t havoc_stage_current(const struct havoc_stage *turns);

#endif
