#include "sp_runtime/rewind/pages.h"

#include "sp_runtime/rewind/call.h"
#include "sp_runtime/rewind/keeper.h"
#include "sp_runtime/rewind/pagemap.h"

#include <sys/resource.h>

#define HOT_LIMIT (1U << 15)
#define INDEX_SIZE (2 * HOT_LIMIT)

/* Rough prices. Only their ratios matter, and only to speed. */
#define COPY_NS 120     /* Of a page. */
#define FAULT_NS 3000   /* With the page's trip from the keeper. */
#define LOOK_NS 40      /* For each page that exists, in a search and in a fork. */
#define SEARCH_NS 40000 /* Beyond that. */
#define FORK_NS 400000

static struct {
    uint32_t count, fetched;
    uint64_t faults; /* The kernel's count, when all written pages were last known to be hot. */
    uint64_t runs, spent_ns; /* Since the mark. */
    uint8_t *originals;
    uintptr_t *pages;
    /* A hash table that needs no clearing: a place is in use if its page names it back. */
    uint16_t *index, *places;
} * self;

void sp_pages_open(void) {
    self = sp_store_zeroed(sizeof *self);
    self->originals = sp_store_take((size_t)HOT_LIMIT * SP_PAGE_SIZE);
    self->pages = sp_store_take(HOT_LIMIT * sizeof *self->pages);
    self->index = sp_store_take(INDEX_SIZE * sizeof *self->index);
    self->places = sp_store_take(HOT_LIMIT * sizeof *self->places);
}

static uint64_t count_faults(void) {
    struct rusage usage = {0};
    SP_RAW(getrusage, RUSAGE_THREAD, &usage);
    struct sp_progress *progress = &sp_rt.shared->work.progress;
    if ((uint64_t)usage.ru_maxrss << 10 > progress->peak_rss)
        progress->peak_rss = (uint64_t)usage.ru_maxrss << 10;
    return usage.ru_minflt + usage.ru_majflt;
}

bool sp_pages_mark(void) {
    self->count = self->fetched = self->runs = 0;
    self->spent_ns = FORK_NS;
    self->faults = count_faults();
    return sp_keeper_start();
}

/* Neighbours get neighbouring places, so that the table's own pages are few. */
static bool make_hot(uintptr_t page) {
    uint16_t place = sp_mix(page / SP_PAGE_SIZE / 1024) % 64 * 1024 + page / SP_PAGE_SIZE % 1024;
    for (; self->index[place] < self->count && self->places[self->index[place]] == place; place++)
        if (self->pages[self->index[place]] == page)
            return true;
    if (self->count == HOT_LIMIT)
        return false;
    self->index[place] = self->count;
    self->places[self->count] = place;
    self->pages[self->count++] = page;
    self->spent_ns += FAULT_NS;
    return true;
}

static bool take_if_written(uintptr_t page, enum sp_page_kind kind, void *context) {
    (void)context;
    self->spent_ns += LOOK_NS;
    return kind != SP_PAGE_OWN || make_hot(page);
}

static bool take_any(uintptr_t page, enum sp_page_kind kind, void *context) {
    (void)kind, (void)context;
    return make_hot(page);
}

static bool fetch_originals(void) {
    uint32_t first = self->fetched;
    self->fetched = self->count;
    return first == self->count || sp_keeper_fetch(self->pages + first, self->count - first,
                                                   self->originals + (size_t)first * SP_PAGE_SIZE);
}

bool sp_pages_find_written(uint64_t other_faults) {
    uint64_t faults = count_faults();
    if (faults != self->faults + other_faults) {
        self->spent_ns += SEARCH_NS;
        sp_layout_follow_stack();
        SP_FOR_EACH_REGION(region, SP_EVERYWHERE) {
            if (region->protection & PROT_WRITE && region->kind != SP_REGION_SHARED &&
                !sp_pagemap_walk(sp_overlap(SP_EVERYWHERE, region), take_if_written, NULL))
                return false;
        }
    }
    self->faults = faults;
    return fetch_originals();
}

bool sp_pages_spare(struct sp_range range) {
    self->faults = UINT64_MAX / 2; /* The pages may move, and spoil the count of other faults. */
    return sp_pagemap_walk(range, take_any, NULL) && fetch_originals();
}

static void copy_hot_pages(uint8_t *copies) {
    for (size_t i = 0; i < self->count; i++)
        sp_copy(copies + i * SP_PAGE_SIZE, sp_pointer(self->pages[i]), SP_PAGE_SIZE);
}

bool sp_pages_amend(void) {
    if (!sp_pages_find_written(0))
        return false;
    copy_hot_pages(self->originals);
    return true;
}

uint64_t sp_pages_cost_ns(void) {
    return (uint64_t)self->count * COPY_NS;
}

/* The mean cost of a run since the mark is at its lowest when the next one would cost more. */
bool sp_pages_are_stale(uint64_t loss_ns) {
    return sp_pages_cost_ns() * self->runs > self->spent_ns + loss_ns;
}

void sp_pages_save(struct sp_tape *tape) {
    sp_tape_write(tape, &self->count, sizeof self->count);
    uint8_t *copies = sp_tape_next(tape, (size_t)self->count * SP_PAGE_SIZE);
    if (copies)
        copy_hot_pages(copies);
}

/* A page that became hot after the tape was written had its original contents then. */
void sp_pages_restore(struct sp_tape *tape) {
    size_t saved = tape ? *(const uint32_t *)sp_tape_next(tape, sizeof self->count) : 0;
    const uint8_t *copies = tape ? sp_tape_next(tape, saved * SP_PAGE_SIZE) : NULL;
    for (size_t i = 0; i < self->count; i++)
        sp_copy(sp_pointer(self->pages[i]),
                (i < saved ? copies : self->originals) + i * SP_PAGE_SIZE, SP_PAGE_SIZE);
    self->runs++;
    self->spent_ns += sp_pages_cost_ns();
}
