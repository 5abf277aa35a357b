/* layout.h: what was mapped at the snapshot. */
#ifndef SP_RUNTIME_REWIND_LAYOUT_H
#define SP_RUNTIME_REWIND_LAYOUT_H

#include "sp_runtime/rewind/maps.h"
#include "sp_runtime/rewind/store.h"

#define SP_REGION_LIMIT 8192

struct sp_range {
    uintptr_t start, end;
};

static inline struct sp_range sp_overlap(struct sp_range range, const struct sp_region *region) {
    return (struct sp_range){range.start > region->start ? range.start : region->start,
                             range.end < region->end ? range.end : region->end};
}

/* Runs the next statement for each region that overlaps the range. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `region` is also declared. */
#define SP_FOR_EACH_REGION(region, range)                                                          \
    for (const struct sp_region *region = sp_layout_find((range).start);                           \
         region && region->start < (range).end; region = sp_layout_find(region->end))
/* NOLINTEND(bugprone-macro-parentheses) */

#define SP_EVERYWHERE ((struct sp_range){0, UINTPTR_MAX})

/* Returns false if the list cannot be read, or is too long. */
bool sp_layout_read(void);

/* The first region that ends after the address, or NULL. */
const struct sp_region *sp_layout_find(uintptr_t address);

bool sp_layout_is_stack(const struct sp_region *region);

/* The stack's region alone grows without a system call. This takes in how far it has. */
void sp_layout_follow_stack(void);

#endif
