/* layout.h: what was mapped at the snapshot. */
#ifndef SP_RUNTIME_REWIND_LAYOUT_H
#define SP_RUNTIME_REWIND_LAYOUT_H

#include "sp_runtime/rewind/maps.h"
#include "sp_runtime/rewind/store.h"

#define SP_REGION_LIMIT 8192

struct sp_range {
    uintptr_t start, end;
};

static inline uintptr_t sp_page_start(uintptr_t address) {
    return address & ~(uintptr_t)(SP_PAGE_SIZE - 1);
}

static inline uintptr_t sp_page_end(uintptr_t address) {
    return sp_page_start(address + SP_PAGE_SIZE - 1);
}

static inline struct sp_range sp_overlap(struct sp_range range, const struct sp_region *region) {
    return (struct sp_range){range.start > region->start ? range.start : region->start,
                             range.end < region->end ? range.end : region->end};
}

static inline bool sp_is_in_shared_file(uintptr_t address) {
    return address - (uintptr_t)sp_rt.shared < sizeof *sp_rt.shared;
}

/* Runs the next statement for each region that overlaps the range. */
#define SP_FOR_EACH_REGION(region, range)                                                          \
    for (const struct sp_region *region = sp_layout_find((range).start);                           \
         region && region->start < (range).end; region = sp_layout_find(region->end))

#define SP_EVERYWHERE ((struct sp_range){0, UINTPTR_MAX})

/* Returns false if the list cannot be read, or is too long. */
bool sp_layout_read(void);

/* The first region that ends after the address, or NULL. */
const struct sp_region *sp_layout_find(uintptr_t address);

bool sp_layout_is_stack(const struct sp_region *region);

/* Maps blank memory at `distance` from an address, above it if there is room. That is far from
 * where the kernel puts the target's mappings, whose addresses must be those of a fresh process.
 * Returns 0 on failure. */
uintptr_t sp_layout_map_afar(uintptr_t address, uintptr_t distance, size_t size, int protection);

/* The stack's region alone grows without a system call. This takes in how far it has. */
void sp_layout_follow_stack(void);

#endif
