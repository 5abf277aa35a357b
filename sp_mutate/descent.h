/* descent.h: makes the operands of a compare equal where no rule says how they come from the
 * input. It finds the bytes that move them, measures what each of their bits does, and follows the
 * distance between the operands. That undoes XOR, shifts, masks, sums, products, CRCs, monotonic
 * functions and tables of bytes, but no hash. */
#ifndef SP_MUTATE_DESCENT_H
#define SP_MUTATE_DESCENT_H

#include "sp_mutate/oracle.h"

#define DESCENT_RUN_LIMIT 4096

/* `goal` is what the gauge reads for the input, and `coloured` a variant on the same path. `work`
 * has room for the input. Returns whether a run met the goal, which it then holds. */
bool descend(struct bytes input, const uint8_t *coloured, const struct sp_compare *goal,
             struct gauge gauge, uint8_t *work);

#endif
