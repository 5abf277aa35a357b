/* coverage_turn.h: ordinary coverage-guided fuzzing, one queue entry at a time. */
#ifndef SP_ENGINE_STAGE_COVERAGE_TURN_H
#define SP_ENGINE_STAGE_COVERAGE_TURN_H

#include "sp_engine/stage/workbench.h"

struct coverage_turns;

struct coverage_turns *coverage_turns_new(const struct workbench *bench); /* Borrows it. */
void coverage_turns_free(struct coverage_turns *turns);                   /* Accepts NULL. */

/* Picks an entry and works on it for a few milliseconds. */
void coverage_turn(struct coverage_turns *turns);

/* The id of the entry last picked. */
uint32_t coverage_turns_current(const struct coverage_turns *turns);

#endif
