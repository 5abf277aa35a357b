/* units.h: takes over each unit as it is loaded, and arms its probes. */
#ifndef SP_RUNTIME_UNITS_H
#define SP_RUNTIME_UNITS_H

#include "sp_runtime/runtime.h"

/* Brings this process's probes into line with the plan and the command. It costs
 * two comparisons if they already are. */
void sp_units_arm(void);
bool sp_units_are_armed(void);

/* Room in the edge map for code that has no unit, the same for the same key in every process.
 * NULL outside a fuzzer. */
uint8_t *sp_units_add_counters(uint64_t key, size_t count);

/* Lets the target write to a part of the shared file, which begins a page, or stops it. */
bool sp_set_writable(void *start, size_t size, bool writable);

#endif
