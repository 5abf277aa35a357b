/* pages.h: puts private memory back as it was at the snapshot.
 *
 * A page is *hot* once a run has written it, and all hot pages are copied back after every run. No
 * other can be written without a fault, which the kernel counts. So one question tells whether a
 * run has kept to the hot pages, as nearly all do, and only otherwise are the others searched. */
#ifndef SP_RUNTIME_REWIND_PAGES_H
#define SP_RUNTIME_REWIND_PAGES_H

#include "sp_runtime/rewind/layout.h"

void sp_pages_open(void);

/* Memory as it is now is the snapshot, and no page is hot. Those that return false have failed,
 * and the process cannot be rewound again. */
bool sp_pages_mark(void);

/* Makes hot the pages that have been written. `other_faults` is the least number of faults that
 * went to other memory since the last call. */
bool sp_pages_find_written(uint64_t other_faults);

/* Makes hot all pages that exist in a range of anonymous memory, which is about to be lost. */
bool sp_pages_spare(struct sp_range range);

/* What has been written since the last restore becomes a part of the snapshot. */
bool sp_pages_amend(void);

/* Hot pages pile up. True when marking anew would make runs cheaper on average, given what else
 * that would cost. */
bool sp_pages_are_stale(uint64_t loss_ns);

/* Roughly what a restore or a save takes. */
uint64_t sp_pages_cost_ns(void);

/* A snapshot in the middle of a run. It lasts until the next mark. Call the first after
 * sp_pages_find_written(). Without a tape, the second goes back to the start. */
void sp_pages_save(struct sp_tape *tape);
void sp_pages_restore(struct sp_tape *tape);

#endif
