/* search.h: looks for the pages that have been written, wherever one could be. */
#ifndef SP_RUNTIME_REWIND_SEARCH_H
#define SP_RUNTIME_REWIND_SEARCH_H

#include "sp_runtime/rewind/layout.h"

void sp_search_open(void);

/* Call once the layout is read. Returns false if searches would take too long. */
bool sp_search_plan(void);

/* Tells of memory that the run has mapped, and that a sanitizer may have noted in its shadow. The
 * second forgets all such. */
void sp_search_add_mapping(struct sp_range range);
void sp_search_drop_mappings(void);

/* Gives `take` each page of the snapshot's private memory that may have been written, until it has
 * answered `enough` times that one is new to it. Returns false if the kernel would not tell. */
bool sp_search(bool (*take)(uintptr_t page), uint64_t enough);

#endif
