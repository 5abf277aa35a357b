#include "sp_runtime/rewind/pages.h"

#include "sp_runtime/rewind/call.h"
#include "sp_runtime/rewind/keeper.h"
#include "sp_runtime/rewind/pagemap.h"
#include "sp_runtime/rewind/search.h"
#include "sp_runtime/run.h"

#include <sys/resource.h>

#define HOT_LIMIT (1U << 15)
#define INDEX_SIZE (2 * HOT_LIMIT)

/* Rough prices of a page, which bear only on speed. */
#define COPY_NS 100
#define FAULT_NS 2000

static struct {
    uint32_t count, fetched;
    bool overflowed;
    /* The kernel's count, when all written pages were last known to be hot. While it is unsure, a
     * page may be found that took no fault since, or a fault be counted twice. */
    uint64_t faults;
    bool is_sure;
    uint64_t runs, spent_ns; /* Since the mark. */
    uintptr_t *pages;
    uint8_t *originals;
    bool *was_blank;
    /* A hash table that needs no clearing: a place is in use if its page names it back. */
    uint16_t *index, *places;
} * self;

void sp_pages_open(void) {
    self = sp_store_take(sizeof *self);
    self->pages = sp_store_take(HOT_LIMIT * sizeof *self->pages);
    self->originals = sp_store_take((size_t)HOT_LIMIT * SP_PAGE_SIZE);
    self->was_blank = sp_store_take(HOT_LIMIT * sizeof *self->was_blank);
    self->index = sp_store_take(INDEX_SIZE * sizeof *self->index);
    self->places = sp_store_take(HOT_LIMIT * sizeof *self->places);
    sp_keeper_open();
    sp_search_open();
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
    uint64_t began_ns = sp_now_ns();
    bool started = sp_keeper_start();
    self->count = self->fetched = self->runs = 0;
    self->is_sure = false;
    self->spent_ns = sp_now_ns() - began_ns;
    return started;
}

/* Returns whether it was cold. Neighbours get neighbouring places, to keep the table's pages few.
 */
static bool make_hot(uintptr_t page) {
    uint16_t place = sp_mix(page / SP_PAGE_SIZE / 64) % 128 * 64 + page / SP_PAGE_SIZE % 64;
    for (; self->index[place] < self->count && self->places[self->index[place]] == place;
         place += 64 * 128 + 1)
        if (self->pages[self->index[place]] == page)
            return false;
    self->overflowed |= self->count == HOT_LIMIT;
    if (self->overflowed)
        return true;
    self->index[place] = self->count;
    self->places[self->count] = place;
    self->pages[self->count++] = page;
    self->spent_ns += FAULT_NS;
    return true;
}

static uint8_t *original(size_t number) {
    return self->originals + number * SP_PAGE_SIZE;
}

/* Most of a heap or a stack is, and such a page can be restored with half the traffic. */
static void note_blanks(size_t first) {
    typedef uint64_t eight __attribute__((may_alias));
    for (size_t i = first; i < self->count; i++) {
        const eight *word = (const eight *)original(i), *end = (const eight *)original(i + 1);
        while (word < end && !*word)
            word++;
        self->was_blank[i] = word == end;
    }
}

static bool fetch_originals(void) {
    uint32_t first = self->fetched;
    self->fetched = self->count;
    if (self->overflowed ||
        (first < self->count &&
         !sp_keeper_fetch(self->pages + first, self->count - first, original(first))))
        return false;
    note_blanks(first);
    return true;
}

/* Each page that turns hot took a fault, so the search can end once all faults are accounted for.
 */
bool sp_pages_find_written(uint64_t other_faults) {
    uint64_t faults = count_faults(), unexplained = faults - self->faults - other_faults;
    self->faults = faults;
    if (self->is_sure && !unexplained)
        return true;
    uint64_t began_ns = sp_now_ns();
    bool found = sp_search(make_hot, self->is_sure ? unexplained : UINT64_MAX) && fetch_originals();
    self->faults = count_faults();
    self->is_sure = true;
    self->spent_ns += sp_now_ns() - began_ns;
    return found;
}

static bool take_any(uintptr_t page, enum sp_page_kind kind, void *context) {
    (void)kind, (void)context;
    make_hot(page);
    return !self->overflowed;
}

bool sp_pages_spare(struct sp_range range) {
    self->is_sure = false;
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
    note_blanks(0);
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
    for (size_t i = 0; i < self->count; i++) {
        void *page = sp_pointer(self->pages[i]);
        if (i >= saved && self->was_blank[i])
            sp_zero(page, SP_PAGE_SIZE);
        else
            sp_copy(page, i < saved ? copies + i * SP_PAGE_SIZE : original(i), SP_PAGE_SIZE);
    }
    self->runs++;
    self->spent_ns += sp_pages_cost_ns();
    sp_search_drop_mappings();
}
