/* hazards.h: turns sizes, indices and divisors into cells, whose value says how near they came to
 * doing harm. The scale is coarse far from the harm, so that only real steps are news. */
#ifndef SP_RUNTIME_HAZARDS_H
#define SP_RUNTIME_HAZARDS_H

#include "sp_runtime/runtime.h"

/* See struct sp_hooks. */
void sp_hazard_value(uint32_t place, uint32_t kind, int64_t value, uint64_t limit);
void sp_hazard_copy(uint32_t place, const void *to, const void *from, uint64_t size);

#endif
