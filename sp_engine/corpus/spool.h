/* spool.h: holds any amount of read-only bytes in a bounded amount of resident memory.
 *
 * Copies go on the heap up to a budget. The rest go to unlinked files that are mapped into
 * memory, so their addresses stay valid while the kernel reads their pages in on demand. */
#ifndef SP_ENGINE_CORPUS_SPOOL_H
#define SP_ENGINE_CORPUS_SPOOL_H

#include "sp_mutate/bytes.h"

struct spool;

/* Keeps up to `budget` bytes on the heap, and about as many of its files resident. No file is
 * made in `dir` until the heap's budget is spent. */
struct spool *spool_new(const char *dir, size_t budget);
void spool_free(struct spool *spool); /* Discard every copy first. Accepts NULL. */

/* Returns a copy that is valid until it is discarded. A lack of disk or address space ends the
 * program through die(). */
struct bytes spool_copy(struct spool *spool, struct bytes original);
void spool_discard(struct spool *spool, struct bytes copy); /* Accepts {0}. */

/* Says that a copy is about to be read. Reading is safe without it, but only these calls tell
 * the spool when to give resident pages back. */
void spool_will_read(struct spool *spool, struct bytes copy);

#endif
