/* hints.h: the four effects that hand-written annotations can have. All do
 * nothing outside a fuzzer, and all are undone at the start of each run. */
#ifndef SP_RUNTIME_HINTS_H
#define SP_RUNTIME_HINTS_H

#include <stdbool.h>
#include <stdint.h>

/* Makes `hash`, mixed with the current state, count as coverage: once, or with
 * hit-count classes if `counted`. */
void sp_hint_mark(uint64_t hash, bool counted);

/* Raises entry `slot` modulo SP_MAX_SLOTS of the max-map. 0 means unused. */
void sp_hint_max(uint32_t slot, uint64_t value);

/* While the state is not 0, edges count as (state, edge) pairs. */
uint32_t sp_hint_state(void);
void sp_hint_set_state(uint32_t state);

/* While this is off, edges do not count. */
void sp_hint_record_edges(bool on);

#endif
