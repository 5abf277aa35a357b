/* compare.h: the stage that reads an entry's compares. It tries the edits that may
 * flip them, and learns tokens, compared bytes and length fields for havoc. */
#ifndef SP_ENGINE_STAGE_COMPARE_H
#define SP_ENGINE_STAGE_COMPARE_H

#include "sp_engine/stage/engine.h"

struct compare_stage;

struct compare_stage *compare_stage_new(const struct engine *engine); /* Borrows it. */
void compare_stage_free(struct compare_stage *stage);                 /* Accepts NULL. */

/* Tries the likeliest edits first, for about `budget_ns`, and longer while they pay. */
void compare_stage_run(struct compare_stage *stage, const struct entry *entry, uint64_t budget_ns);

/* How often it has run on the entry. */
uint32_t compare_stage_studies(const struct compare_stage *stage, const struct entry *entry);

/* Adds what was learnt about the entry. It is borrowed until the next run. */
void compare_stage_inform(const struct compare_stage *stage, const struct entry *entry,
                          struct havoc_sources *sources);

#endif
