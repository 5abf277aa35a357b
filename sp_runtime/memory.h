/* memory.h: keeps a persistent process's memory in bounds, under a native host. */
#ifndef SP_RUNTIME_MEMORY_H
#define SP_RUNTIME_MEMORY_H

#include "sp_runtime/runtime.h"

/* Sanitizers cannot live with an address-space limit. Under one, this makes a run
 * abort once it holds more of the heap than the user's limit. Call it once. */
void sp_memory_enforce_limit(void);

/* Call between runs. True if this process has leaked so much that it should make
 * way for another, before an innocent input is blamed. */
bool sp_memory_is_spent(void);

#endif
