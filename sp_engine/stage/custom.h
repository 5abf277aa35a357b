/* custom.h: the stage that calls the user's custom mutators, to trim and to mutate an entry. */
#ifndef SP_ENGINE_STAGE_CUSTOM_H
#define SP_ENGINE_STAGE_CUSTOM_H

#include "sp_engine/stage/engine.h"

struct custom_stage;

/* Borrows the engine. Refuses, through die(), AFL_CUSTOM_MUTATOR_ONLY when
 * there is no such mutator. */
struct custom_stage *custom_stage_new(const struct engine *engine);
void custom_stage_free(struct custom_stage *stage); /* Accepts NULL. */

/* Tells the libraries of entries that they have not heard of; they may rewrite them. */
void custom_stage_announce(struct custom_stage *stage);
bool custom_stage_wants(struct custom_stage *stage, const struct entry *entry);

/* Returns false if no library trims. */
bool custom_stage_trim(struct custom_stage *stage, const struct entry *entry);

/* Runs `count` mutants from each library, or as many as it asks for, and from the
 * target's LLVMFuzzerCustomMutator. */
void custom_stage_fuzz(struct custom_stage *stage, const struct entry *entry, size_t count);

/* Now and then stacks a library's edit on a havoc mutant. Returns the new size. */
size_t custom_stage_edit(struct custom_stage *stage, uint8_t *mutant, size_t size, size_t capacity);

#endif
