/* The calls go to the kernel as they are, so addresses are those of a fresh process. We only list
 * the ranges that they touch. Undoing unmaps those, and maps again what the snapshot had there. */
#include "sp_runtime/rewind/mappings.h"

#include "sp_runtime/rewind/pagemap.h"
#include "sp_runtime/rewind/pages.h"
#include "sp_runtime/rewind/search.h"

#define RANGE_LIMIT 1024
#define MOST_RANGES_PER_CALL 3
#define HIDDEN_LIMIT 64
#define HIDING_DISTANCE (UINT64_C(1) << 36)
#define LOG_LIMIT 256
#define READ_WRITE (PROT_READ | PROT_WRITE)

/* The faults of a longer range cost more to count than a search for written pages does. */
#define LONGEST_COUNTED (4 << 20)
#define LONGEST_FILLED (4 * SP_PAGE_SIZE)

static struct {
    uintptr_t first_break, present_break;
    uint64_t faults;
    bool counts_old_faults; /* Some pages were there at the last call for the count. */
    uint32_t range_count, hidden_count, log_count;
    bool is_plain; /* The log holds all calls, and they only made and dropped ordinary memory. */
    struct sp_range ranges[RANGE_LIMIT];
    struct hidden {
        struct sp_range home;
        uintptr_t place;
    } hidden[HIDDEN_LIMIT];
    struct sp_call log[LOG_LIMIT];
} * self;

static void begin_run(void) {
    self->present_break = self->first_break;
    self->range_count = self->hidden_count = self->log_count = 0;
    self->is_plain = true;
}

void sp_mappings_mark(void) {
    self = sp_store_take(sizeof *self);
    self->first_break = SP_RAW(brk, 0);
    begin_run();
}

static struct sp_range range_of(long start, long size) {
    return (struct sp_range){start, sp_page_end(start + size)};
}

static struct sp_range grown_heap(void) {
    return (struct sp_range){sp_page_end(self->first_break), sp_page_end(self->present_break)};
}

/* Each anonymous page took a fault, since huge pages are off. A file's pages come several at a
 * time. */
static bool count_fault(uintptr_t page, enum sp_page_kind kind, void *met_file) {
    (void)page;
    self->faults += kind != SP_PAGE_OF_FILE || !*(bool *)met_file;
    *(bool *)met_file |= kind == SP_PAGE_OF_FILE;
    return true;
}

static void count_faults(struct sp_range range) {
    if (range.start < range.end && range.end - range.start <= LONGEST_COUNTED)
        sp_pagemap_walk(range, count_fault, &(bool){false});
}

uint64_t sp_mappings_take_faults(void) {
    uint64_t faults = self->counts_old_faults ? 0 : self->faults;
    self->faults = 0;
    self->counts_old_faults = self->range_count || self->present_break != self->first_break;
    return faults;
}

static struct sp_range *find_range(struct sp_range inner) {
    for (struct sp_range *range = self->ranges; range < self->ranges + self->range_count; range++)
        if (range->start <= inner.start && inner.end <= range->end)
            return range;
    return NULL;
}

static void remember(struct sp_range range) {
    if (find_range(range))
        return;
    sp_search_add_mapping(range);
    struct sp_range *neighbour = find_range((struct sp_range){range.start, range.start});
    if (neighbour)
        neighbour->end = range.end;
    else
        self->ranges[self->range_count++] = range;
}

static bool is_absent(uintptr_t page, enum sp_page_kind kind, void *context) {
    (void)page, (void)kind, (void)context;
    return false;
}

/* Call before a range is changed. Returns false if what the snapshot had there could not be made
 * again: anything but writable anonymous memory, or anonymous memory that was never touched. */
static bool claim(struct sp_range range) {
    if (range.start % SP_PAGE_SIZE || range.start >= range.end || find_range(range))
        return true;
    SP_FOR_EACH_REGION(region, range) {
        bool writable = (region->protection & READ_WRITE) == READ_WRITE;
        struct sp_range part = sp_overlap(range, region);
        if (region->kind != SP_REGION_ANONYMOUS || sp_layout_is_stack(region) ||
            !(writable ? sp_pages_spare(part) : sp_pagemap_walk(part, is_absent, NULL)))
            return false;
        self->is_plain &= !writable;
    }
    remember(range);
    return true;
}

static bool was_free(struct sp_range range) {
    const struct sp_region *region = sp_layout_find(range.start);
    return !region || region->start >= range.end;
}

static bool move(uintptr_t from, uintptr_t to, size_t size) {
    return SP_RAW(mremap, from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) == (long)to;
}

/* Programs unmap at exit what they mapped at start-up. A file could not be mapped again, so it is
 * only moved out of sight. */
static bool hide_file(struct sp_range range) {
    const struct sp_region *region = sp_layout_find(range.start);
    if (!region || region->start > range.start || region->end < range.end ||
        region->kind == SP_REGION_ANONYMOUS || find_range(range) ||
        self->hidden_count == HIDDEN_LIMIT)
        return false;
    size_t size = range.end - range.start;
    uintptr_t place =
        (uintptr_t)sp_map_afar(range.start, HIDING_DISTANCE, size, PROT_NONE, MAP_PRIVATE);
    if (!place || !move(range.start, place, size))
        return false;
    self->hidden[self->hidden_count++] = (struct hidden){range, place};
    self->is_plain = false;
    remember(range);
    return true;
}

static bool unmap(struct sp_call *call) {
    struct sp_range range = range_of(call->arg[0], call->arg[1]);
    if (range.start < range.end && !(range.start % SP_PAGE_SIZE) && hide_file(range)) {
        sp_call_answer(call, 0);
        return true;
    }
    if (!claim(range))
        return false;
    struct sp_range *known = find_range(range);
    if (known && !(range.start % SP_PAGE_SIZE))
        count_faults(range);
    sp_call_pass(call);
    if (!call->result && known && known->start == range.start && known->end == range.end &&
        was_free(range))
        *known = self->ranges[--self->range_count];
    return true;
}

static bool map(struct sp_call *call) {
    long flags = call->arg[3];
    if (flags & (MAP_GROWSDOWN | MAP_HUGETLB) ||
        (flags & MAP_FIXED && !claim(range_of(call->arg[0], call->arg[1]))))
        return false;
    self->is_plain &= call->arg[2] == READ_WRITE && flags & MAP_ANONYMOUS && !(flags & MAP_SHARED);
    /* A page that is read and then written takes two faults, and would call for a search. */
    struct sp_call ours = *call;
    if (flags & MAP_ANONYMOUS && call->arg[2] == READ_WRITE &&
        (size_t)call->arg[1] <= LONGEST_FILLED)
        ours.arg[3] |= MAP_POPULATE;
    sp_call_pass(&ours);
    call->result = ours.result;
    if (!sp_call_failed(call))
        remember(range_of(call->result, call->arg[1]));
    return true;
}

static bool remap(struct sp_call *call) {
    if (!claim(range_of(call->arg[0], call->arg[1])) ||
        (call->arg[3] & MREMAP_FIXED && !claim(range_of(call->arg[4], call->arg[2]))))
        return false;
    sp_call_pass(call);
    if (!sp_call_failed(call))
        remember(range_of(call->result, call->arg[2]));
    return true;
}

static bool move_break(struct sp_call *call) {
    uintptr_t wanted = call->arg[0];
    struct sp_range dropped = {sp_page_end(wanted), sp_page_end(self->present_break)};
    if (wanted && wanted < self->first_break) {
        self->is_plain = false;
        SP_FOR_EACH_REGION(region, dropped) {
            if (!sp_pages_spare(sp_overlap(dropped, region)))
                return false;
        }
    } else if (wanted) {
        count_faults(dropped);
    }
    sp_call_pass(call);
    if ((uintptr_t)call->result > self->present_break)
        sp_search_add_mapping((struct sp_range){self->present_break, call->result});
    self->present_break = call->result;
    return true;
}

static bool only_hints(long advice) {
    return advice <= MADV_WILLNEED || advice == MADV_HUGEPAGE || advice == MADV_NOHUGEPAGE ||
           advice == MADV_DONTDUMP || advice == MADV_DODUMP;
}

/* A library that is loaded in a run unlocks the registry for a moment. */
static bool change_in_place(struct sp_call *call) {
    bool harmless =
        call->number == SYS_mprotect ? sp_is_runtimes(call->arg[0]) : only_hints(call->arg[2]);
    if (!harmless && !claim(range_of(call->arg[0], call->arg[1])))
        return false;
    self->is_plain &= call->number == SYS_madvise;
    sp_call_pass(call);
    return true;
}

/* Returns false, having changed nothing, if the call could not be undone. */
static bool make_call(struct sp_call *call) {
    switch (call->number) {
    case SYS_mmap:
        return map(call);
    case SYS_munmap:
        return unmap(call);
    case SYS_mremap:
        return remap(call);
    case SYS_brk:
        return move_break(call);
    default:
        return change_in_place(call);
    }
}

enum sp_verdict sp_mappings_serve(struct sp_call *call) {
    if (self->range_count + MOST_RANGES_PER_CALL > RANGE_LIMIT || !make_call(call))
        return sp_obstructed(SP_OBSTACLE_MAPPING);
    self->is_plain &= self->log_count < LOG_LIMIT;
    if (self->is_plain)
        self->log[self->log_count++] = *call;
    return SP_SERVED;
}

static bool undo_range(struct sp_range range) {
    count_faults(range);
    const struct sp_region *first = sp_layout_find(range.start);
    bool has_gap = !first || first->start > range.start || first->end < range.end;
    if (has_gap)
        SP_RAW(munmap, range.start, range.end - range.start);
    SP_FOR_EACH_REGION(region, range) {
        struct sp_range part = sp_overlap(range, region);
        if (SP_RAW(mmap, part.start, part.end - part.start, region->protection,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1) != (long)part.start)
            return false;
    }
    return true;
}

bool sp_mappings_undo(void) {
    bool undone = true;
    if (self->present_break != self->first_break) {
        count_faults(grown_heap());
        undone = SP_RAW(brk, self->first_break) == (long)self->first_break;
    }
    for (size_t i = 0; i < self->range_count; i++)
        undone &= undo_range(self->ranges[i]);
    while (self->hidden_count) {
        struct hidden hidden = self->hidden[--self->hidden_count];
        undone &= move(hidden.place, hidden.home.start, hidden.home.end - hidden.home.start);
    }
    begin_run();
    return undone;
}

static bool save_page(uintptr_t page, enum sp_page_kind kind, void *tape) {
    (void)kind;
    sp_tape_write(tape, &page, sizeof page);
    sp_tape_write(tape, sp_pointer(page), SP_PAGE_SIZE);
    return true;
}

bool sp_mappings_are_plain(void) {
    return self->is_plain;
}

bool sp_mappings_save(struct sp_tape *tape) {
    sp_tape_write(tape, &self->log_count, sizeof self->log_count);
    sp_tape_write(tape, self->log, self->log_count * sizeof *self->log);
    bool saved = sp_pagemap_walk(grown_heap(), save_page, tape);
    for (size_t i = 0; saved && i < self->range_count; i++)
        saved = sp_pagemap_walk(self->ranges[i], save_page, tape);
    sp_tape_write(tape, &(uintptr_t){0}, sizeof(uintptr_t));
    return saved;
}

/* The same calls, from the same start, give the same addresses. */
bool sp_mappings_load(struct sp_tape *tape) {
    uint32_t count = *(const uint32_t *)sp_tape_next(tape, sizeof count);
    const struct sp_call *log = sp_tape_next(tape, count * sizeof *log);
    for (size_t i = 0; i < count; i++) {
        struct sp_call call = log[i];
        if (sp_mappings_serve(&call) != SP_SERVED || call.result != log[i].result)
            return false;
    }
    for (uintptr_t page; (page = *(const uintptr_t *)sp_tape_next(tape, sizeof page));)
        sp_copy(sp_pointer(page), sp_tape_next(tape, SP_PAGE_SIZE), SP_PAGE_SIZE);
    return true;
}
