/* trim.h: shortens a queue entry by removing blocks that its coverage does not need. */
#ifndef SP_ENGINE_STAGE_TRIM_H
#define SP_ENGINE_STAGE_TRIM_H

#include "sp_engine/stage/workbench.h"

void trim_entry(const struct workbench *bench, const struct entry *entry);

#endif
