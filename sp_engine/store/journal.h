/* journal.h: keeps a campaign's checkpoint up to date, at a cost in step with what has changed.
 *
 * A save appends the changes since the last. Once the file is mostly out of date, a draft of the
 * next is begun beside it. Each save then copies some more feedbacks to the draft, and appends the
 * changes of those already copied to both files. When the draft has them all, it is renamed. */
#ifndef SP_ENGINE_STORE_JOURNAL_H
#define SP_ENGINE_STORE_JOURNAL_H

#include "sp_engine/store/checkpoint.h"

struct journal;

/* Touches no file. The first save replaces any checkpoint that is in `dir`. */
struct journal *journal_new(const char *dir);
void journal_free(struct journal *journal); /* Removes an unfinished draft. */

/* Marks the pools as saved, so a pool can be in one journal only. A feedback that is no longer
 * listed stays in the file until that is replaced. A failure to write ends the program. */
void journal_save(struct journal *journal, const struct checkpoint_head *head,
                  const struct feedback *const *feedbacks, size_t count, struct label_list labels);

#endif
