/* pagemap.h: asks the kernel which of this process's pages exist, and whose they are. */
#ifndef SP_RUNTIME_REWIND_PAGEMAP_H
#define SP_RUNTIME_REWIND_PAGEMAP_H

#include "sp_runtime/rewind/layout.h"

enum sp_page_kind {
    SP_PAGE_OF_FILE,
    SP_PAGE_INHERITED, /* Another process has it too, or it is the kernel's page of zeros. */
    SP_PAGE_OWN,       /* Written since the last fork. */
    SP_PAGE_SWAPPED,
};

/* Reading across a gap of this size costs less than another walk. */
#define SP_CHEAP_GAP (128 * SP_PAGE_SIZE)

/* Returns false to end the walk. */
typedef bool sp_page_visitor(uintptr_t page, enum sp_page_kind kind, void *context);

/* Returns false if the kernel will not tell. */
bool sp_pagemap_open(void);

/* Before Linux 6.7, a range of terabytes would take minutes. */
bool sp_pagemap_can_walk(struct sp_range range);

/* Visits the pages that exist, in rising order; in a large range, perhaps only the anonymous ones.
 * Returns false if the walk failed or was ended. Walks cannot be nested. */
bool sp_pagemap_walk(struct sp_range range, sp_page_visitor *visit, void *context);

#endif
