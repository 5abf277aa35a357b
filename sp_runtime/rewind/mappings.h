/* mappings.h: serves mmap() and its kin after the snapshot, and undoes them. */
#ifndef SP_RUNTIME_REWIND_MAPPINGS_H
#define SP_RUNTIME_REWIND_MAPPINGS_H

#include "sp_runtime/rewind/call.h"
#include "sp_runtime/rewind/store.h"

/* Call at the snapshot. */
void sp_mappings_mark(void);

enum sp_verdict sp_mappings_serve(struct sp_call *call);

/* Gives the address space the shape that it had at the snapshot. What was lost is blank, and hot.
 * Returns false if that failed. */
bool sp_mappings_undo(void);

/* The least number of faults that the run's own mappings have taken since the last call. Only those
 * that are gone are counted. */
uint64_t sp_mappings_take_faults(void);

/* For a snapshot in the middle: the run's mappings with their contents. They can be saved only if
 * the run has done no more than make and drop ordinary memory. */
bool sp_mappings_are_plain(void);
bool sp_mappings_save(struct sp_tape *tape);
bool sp_mappings_load(struct sp_tape *tape);

#endif
