/* seen.h: a set of hashes, in bounded memory. When full it forgets them all,
 * which costs its user only repeated work. Starts as zeros. */
#ifndef SP_ENGINE_SYNC_SEEN_H
#define SP_ENGINE_SYNC_SEEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct seen {
    uint64_t *slots;
    size_t count, capacity;
};

bool seen_has(const struct seen *seen, uint64_t hash);
void seen_add(struct seen *seen, uint64_t hash);
void seen_clear(struct seen *seen); /* Frees its memory too. */

#endif
