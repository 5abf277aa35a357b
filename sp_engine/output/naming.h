/* naming.h: AFL's names for saved inputs, made and read. */
#ifndef SP_ENGINE_OUTPUT_NAMING_H
#define SP_ENGINE_OUTPUT_NAMING_H

#include "sp_engine/output/output.h"

/* Returns the name, for the caller to free. Whatever text `origin` holds, the
 * name fits a file system and needs no quotes in a shell. `extension` may be NULL. */
char *naming_make(enum shelf shelf, uint32_t id, const struct origin *origin, int signal,
                  const char *extension);

/* Reads the number of "id:000012,...". Returns what follows it, or NULL. */
const char *naming_id(const char *name, uint32_t *id);

#endif
