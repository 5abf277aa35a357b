/* colour.h: gives new values to the bytes that an input's path does not depend
 * on, so that an operand taken from them matches in one place only. */
#ifndef SP_MUTATE_COLOUR_H
#define SP_MUTATE_COLOUR_H

#include "sp_mutate/oracle.h"
#include "sp_mutate/rng.h"

#define COLOUR_RUN_LIMIT 1024

/* Writes a variant of the same size to `out`, asking at most `run_limit` times.
 * Returns how many bytes differ. */
size_t colour(struct bytes input, uint8_t *out, struct oracle oracle, size_t run_limit,
              struct rng *rng);

#endif
