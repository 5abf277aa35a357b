/* scratch.h: the runtime's own tables, which lie in the shared file so that they
 * survive a run's process. A faulty target may overwrite them and its threads
 * race on them, so every count and index is bounded each time it is read. */
#ifndef SP_RUNTIME_SCRATCH_H
#define SP_RUNTIME_SCRATCH_H

#include "sp_runtime/runtime.h"

#define SP_PLACE_SLOTS 8192
#define SP_EARLY_COMPARES 24
#define SP_LATE_COMPARES 8
#define SP_HAZARD_SLOTS 4096
#define SP_PAGE_SLOTS 64
#define SP_PATTERN_BITS (1U << 24)

/* One compare in the code, and the distinct operands that it met in this run. */
struct sp_place {
    uint32_t stamp, place;
    uint32_t early_count, late_count;
    uint32_t first_case, case_count; /* A switch's first group of records. */
    uint32_t hashes[SP_EARLY_COMPARES + SP_LATE_COMPARES];
};

struct sp_scratch {
    struct sp_scan scan;

    /* The cells that are news in this run, and an index of them by key. */
    struct sp_cell cells[SP_CELL_LIMIT];
    struct sp_cell_slot {
        uint32_t beat, index;
    } cell_slots[2 * SP_CELL_LIMIT];

    struct sp_compare compares[SP_COMPARE_LIMIT];
    struct sp_place places[SP_PLACE_SLOTS];
    struct sp_compare late[SP_PLACE_SLOTS][SP_LATE_COMPARES];
    uint32_t busy_places[SP_PLACE_SLOTS]; /* Those that have late compares. */

    uint64_t hazard_marks[SP_HAZARD_SLOTS];  /* A key, the run, and its best value so far. */
    uintptr_t readable_pages[SP_PAGE_SLOTS]; /* Each with the run in which it was. */
    uint8_t patterns[SP_PATTERN_BITS / 8];   /* One bit for each hash of a set of edges. */

    uint32_t site_tallies[SP_SITE_LIMIT];
    _Alignas(SP_GROUP_SIZE) uint8_t stash[SP_STATE_BASE];
};

_Static_assert(sizeof(struct sp_scratch) <= SP_SCRATCH_BYTES, "raise SP_SCRATCH_BYTES");

static inline struct sp_scratch *sp_scratch(void) {
    return (struct sp_scratch *)sp_rt.shared->work.scratch;
}

/* Where the record of the present run goes. */
static inline struct sp_record *sp_next_record(void) {
    struct sp_work *work = &sp_rt.shared->work;
    uint32_t offset = sp_at_most(work->progress.cursor.record_bytes, SP_RECORDS_FLUSH);
    return (struct sp_record *)(work->records + (offset & ~7U));
}

#endif
