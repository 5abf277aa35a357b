/* index.h: the append-only list of a queue, from which our own peers learn what
 * is new without listing the folder. docs/formats.md has the layout. */
#ifndef SP_ENGINE_OUTPUT_INDEX_H
#define SP_ENGINE_OUTPUT_INDEX_H

#include "sp_engine/output/shelves.h"

#include <limits.h>

#define INDEX_FILE "sp_index"
#define INDEX_HEADER_SIZE 32
#define INDEX_SIZE_LIMIT (64 << 20) /* Read from one peer in one round. */

struct index_entry {
    uint64_t hash; /* Of the content when it was saved. */
    uint32_t id;
    char name[NAME_MAX + 1]; /* Empty if the line is damaged. */
};

uint64_t index_hash(struct bytes content);

/* Makes the index in `dir` agree with the queue. If that takes more than
 * appending, it is written anew under `generation`, and peers start over. */
void index_mend(const char *dir, const struct shelf_names *queue, uint64_t generation);
void index_append(const char *dir, const char *name, struct bytes content);

/* False unless `text` begins with a header of the version that we know. */
bool index_parse_header(struct bytes text, uint64_t *generation);

/* Reads the line at the start of `text` and returns its length; 0 if not all of
 * it has arrived. */
size_t index_parse_entry(struct bytes text, struct index_entry *entry);

#endif
