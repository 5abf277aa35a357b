/* sancov.h: coverage that does not come from our plugin: libFuzzer's extra counters, and code that
 * another compiler has instrumented with SanitizerCoverage. All of it counts as edges. */
#ifndef SP_RUNTIME_SANCOV_H
#define SP_RUNTIME_SANCOV_H

#include "sp_runtime/runtime.h"

/* Call once, before the fork server starts. */
void sp_sancov_start(void);

/* Moves counts from the program's own memory to the edge map. Call it at the end of a run; it
 * calls itself when a process exits or crashes. */
void sp_sancov_collect(void);

/* A number for an instruction that does not change with the address layout. */
uint32_t sp_sancov_place(const void *code);

#endif
