/* loaded.h: what the dynamic loader knows of the objects in this process. */
#ifndef SP_RUNTIME_LOADED_H
#define SP_RUNTIME_LOADED_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The head of the loader's list, or NULL in a static program. */
const struct link_map *sp_loaded_executable(void);

/* 0 if the object has no such dynamic entry. */
uintptr_t sp_loaded_value(const struct link_map *object, long tag);

/* Whether the object may define or use a dynamic symbol whose name ends in `name`. */
bool sp_loaded_names(const struct link_map *object, const char *name);

#endif
