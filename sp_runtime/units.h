/* units.h: takes over each unit as it is loaded, and arms its probes. */
#ifndef SP_RUNTIME_UNITS_H
#define SP_RUNTIME_UNITS_H

#include "sp_runtime/runtime.h"

/* Brings this process's probes into line with the plan and the command. It costs
 * two comparisons if they already are. */
void sp_units_arm(void);

uint32_t sp_units_loaded(void);

/* Lets the target write to a part of the shared file, or stops it. */
bool sp_set_writable(void *start, size_t size, bool writable);

#endif
