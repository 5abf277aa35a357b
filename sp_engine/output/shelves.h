/* shelves.h: the names in queue/, crashes/ and hangs/, by id. */
#ifndef SP_ENGINE_OUTPUT_SHELVES_H
#define SP_ENGINE_OUTPUT_SHELVES_H

#include "sp_engine/output/output.h"

#define SHELF_KINDS 3

struct shelf_names {
    char **items; /* NULL where a crash or a hang was deleted. */
    uint32_t count;
    size_t capacity;
};

const char *shelf_name(enum shelf shelf);

/* Lists a shelf of the instance in `dir`, making its folder. Files that were put
 * there by hand get an id, and the queue is renumbered to close its gaps, since
 * AFL++ cannot sync past one. */
struct shelf_names shelf_load(const char *dir, enum shelf shelf);
void shelf_add(struct shelf_names *names, char *name); /* Takes the name. */
void shelf_free(struct shelf_names *names);

#endif
