#include "sp_runtime/rewind/pagemap.h"

#include "sp_runtime/rewind/descriptors.h"

#include <sys/ioctl.h>
#include <sys/prctl.h>

/* The bits of an entry. */
#define PRESENT (UINT64_C(1) << 63)
#define SWAPPED (UINT64_C(1) << 62)
#define OF_FILE (UINT64_C(1) << 61)
#define EXCLUSIVE (UINT64_C(1) << 56)

/* PAGEMAP_SCAN, which older headers lack. It skips holes at no cost, but cannot tell whose a page
 * is, so it only chooses the entries to read. */
struct scan_request {
    uint64_t size, flags, start, end, walked_to, runs, run_limit, page_limit;
    uint64_t inverted, all_of, any_of, reported;
};
struct scan_run {
    uint64_t start, end, categories;
};
#define SCAN _IOWR('f', 16, struct scan_request)
enum { IS_FILE = 4, IS_PRESENT = 8, IS_SWAPPED = 16 };

#define ENTRIES 1024 /* A range of no more pages is simply read. */
#define RUNS 256
#define LONGEST_READ (UINT64_C(1) << 30)

static struct {
    int fd;
    bool scans;
    uint64_t entries[ENTRIES];
    struct scan_run runs[RUNS];
} * self;

static long scan(struct sp_range *rest) {
    struct scan_request request = {.size = sizeof request,
                                   .start = rest->start,
                                   .end = rest->end,
                                   .runs = (uintptr_t)self->runs,
                                   .run_limit = RUNS,
                                   .inverted = IS_FILE,
                                   .all_of = IS_FILE,
                                   .any_of = IS_PRESENT | IS_SWAPPED};
    long count = SP_RAW(ioctl, self->fd, SCAN, &request);
    rest->start = request.walked_to;
    return count;
}

static bool read_entries(struct sp_range range, sp_page_visitor *visit, void *context) {
    for (uintptr_t page = range.start; page < range.end;) {
        size_t left = (range.end - page) / SP_PAGE_SIZE, count = left < ENTRIES ? left : ENTRIES;
        long size = (long)(count * sizeof *self->entries);
        if (SP_RAW(pread64, self->fd, self->entries, size,
                   page / SP_PAGE_SIZE * sizeof *self->entries) != size)
            return false;
        for (size_t i = 0; i < count; i++, page += SP_PAGE_SIZE) {
            uint64_t entry = self->entries[i];
            enum sp_page_kind kind = entry & OF_FILE     ? SP_PAGE_OF_FILE
                                     : entry & SWAPPED   ? SP_PAGE_SWAPPED
                                     : entry & EXCLUSIVE ? SP_PAGE_OWN
                                                         : SP_PAGE_INHERITED;
            if (entry & (PRESENT | SWAPPED) && !visit(page, kind, context))
                return false;
        }
    }
    return true;
}

static bool count_own(uintptr_t page, enum sp_page_kind kind, void *count) {
    (void)page;
    *(int *)count += kind == SP_PAGE_OWN;
    return true;
}

/* While a process may not dump core, the file belongs to root. */
static long open_file(void) {
    long was_dumpable = SP_RAW(prctl, PR_GET_DUMPABLE, 0);
    SP_RAW(prctl, PR_SET_DUMPABLE, true);
    long fd = SP_OPEN_PROC("self/pagemap");
    SP_RAW(prctl, PR_SET_DUMPABLE, was_dumpable == 1);
    return fd;
}

/* A sandbox may offer the file and leave it blank, so it is tried on a page just written. */
bool sp_pagemap_open(void) {
    self = sp_store_take(sizeof *self);
    long fd = open_file();
    self->fd = sp_descriptor_put_aside((int)fd);
    SP_RAW(close, fd);
    struct sp_range page = {sp_page_start((uintptr_t)&self), sp_page_end((uintptr_t)&self + 1)};
    int own = 0;
    read_entries(page, count_own, &own);
    self->scans = scan(&page) == 1;
    return own == 1;
}

bool sp_pagemap_can_walk(struct sp_range range) {
    return self->scans || range.end - range.start <= LONGEST_READ;
}

bool sp_pagemap_walk(struct sp_range range, sp_page_visitor *visit, void *context) {
    if (range.end <= range.start + ENTRIES * SP_PAGE_SIZE || !self->scans)
        return sp_pagemap_can_walk(range) && read_entries(range, visit, context);
    while (range.start < range.end) {
        long count = scan(&range);
        if (count < 0)
            return false;
        for (long i = 0; i < count; i++) {
            struct sp_range run = {self->runs[i].start, self->runs[i].end};
            while (i + 1 < count && self->runs[i + 1].start - run.end <= SP_CHEAP_GAP)
                run.end = self->runs[++i].end;
            if (!read_entries(run, visit, context))
                return false;
        }
    }
    return true;
}
