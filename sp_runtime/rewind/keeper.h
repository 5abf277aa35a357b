/* keeper.h: a sleeping copy of the process, forked at the snapshot. It holds every page as it was
 * then, at no cost in memory; and while it lives, the first write to a page is a fault that leaves
 * this process with a page of its own. The target cannot wait for it, nor hear of its end. */
#ifndef SP_RUNTIME_REWIND_KEEPER_H
#define SP_RUNTIME_REWIND_KEEPER_H

#include "sp_runtime/rewind/store.h"

void sp_keeper_open(void);

/* Replaces any earlier keeper. Returns false if the fork failed. */
bool sp_keeper_start(void);
void sp_keeper_stop(void);

/* Copies the keeper's pages to `copies`, one after another. Both lie in the store. Returns false
 * if the keeper has died. */
bool sp_keeper_fetch(const uintptr_t *pages, size_t count, uint8_t *copies);

#endif
