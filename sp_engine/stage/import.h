/* import.h: runs what other instances have found, keeping what is new here. */
#ifndef SP_ENGINE_STAGE_IMPORT_H
#define SP_ENGINE_STAGE_IMPORT_H

#include "sp_engine/evaluate/evaluator.h"
#include "sp_engine/sync/sync.h"

void import_from_peers(struct evaluator *evaluator, struct sync *sync, uint64_t now_ms);

#endif
