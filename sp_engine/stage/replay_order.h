/* replay_order.h: which entries of an earlier queue come nearest to the lines of --changed, told
 * from what that campaign recorded, before any of them has run again. */
#ifndef SP_ENGINE_STAGE_REPLAY_ORDER_H
#define SP_ENGINE_STAGE_REPLAY_ORDER_H

#include "sp_engine/source/hunks.h"

/* For each entry of the queue in the output folder `dir`, how soon it should run again: the least
 * first. `*passing` of them, which come first, are known to pass the lines. The caller frees the
 * array. Returns NULL if the earlier campaign has left nothing to go by. */
uint64_t *replay_order(const char *dir, const struct change *change, size_t entry_count,
                       size_t *passing);

#endif
