/* record.h: reads what a target says about one run, believing none of it. */
#ifndef SP_ENGINE_EXEC_RECORD_H
#define SP_ENGINE_EXEC_RECORD_H

#include "sp_abi/shared.h"
#include "sp_engine/exec/exec.h"

struct record_bounds {
    uint32_t edge_count, site_count, mutant_limit;
};

/* Checks the record at the start of `data`, which is aligned to 8 and out of the
 * target's reach. Returns its size, or 0 if it is not sound. `result` then points
 * into it; its outcome and index are left for the caller, and its input is the
 * mutant, if any. Events and compares that make no sense are left out, since the
 * target's threads can tear them. */
size_t record_read(uint8_t *data, size_t size, const struct record_bounds *bounds,
                   struct sp_record *head, struct exec_result *result);

#endif
