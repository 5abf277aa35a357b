/* tally.h: what a run has recorded so far, which lies in the shared file and so is not among the
 * process's pages. A snapshot saves it, and each run that goes on from there begins with it. */
#ifndef SP_RUNTIME_REWIND_TALLY_H
#define SP_RUNTIME_REWIND_TALLY_H

#include "sp_runtime/rewind/store.h"

/* More than any tally takes. */
#define SP_TALLY_BYTES (2 * SP_HIT_LIMIT * sizeof(uint32_t) + (1 << 20))

void sp_tally_open(void);

/* Leaves out what the plan's probes saw, unless `with_plan`. Returns false unless the run has kept
 * all its cells. */
bool sp_tally_save(struct sp_tape *tape, bool with_plan);

/* Into a run that has just begun. */
void sp_tally_load(struct sp_tape *tape);

/* The run's exact counts. In a large program, several edges add up in each bin. */
#define SP_TALLY_BINS 16384
void sp_tally_count(uint8_t bins[SP_TALLY_BINS]);

#endif
