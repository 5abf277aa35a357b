/* cut.h: finds the shortest part of a cell's input that still reaches the cell,
 * so that what is appended to it starts from that very state. */
#ifndef SP_ENGINE_STAGE_CUT_H
#define SP_ENGINE_STAGE_CUT_H

#include "sp_engine/evaluate/evaluator.h"

/* Runs prefixes of the input, or suffixes if `mirrored`. The pool must be taking
 * the evaluator's cells, and so keeps the shortest by itself. `scratch` has room for
 * the largest input. `attempt` names the work; its listener is not used. */
void cut_cell(struct evaluator *evaluator, struct attempt attempt, struct pool *pool,
              uint32_t index, bool mirrored, uint8_t *scratch);

#endif
