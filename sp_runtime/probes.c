#include "sp_runtime/probes.h"

#include "sp_runtime/annotations.h"
#include "sp_runtime/scratch.h"

/* Of a long run of stores, a plan sees this many at each end. */
#define RUN_ENDS UINT64_C(128)

#define TALLY_BITS 11
_Static_assert(SP_TRACE_EVENTS_PER_SITE < 1 << TALLY_BITS, "a tally must hold the quota");

static struct sp_cell_best *find_known(uint32_t source, uint32_t key) {
    struct sp_shared *shared = sp_rt.shared;
    return sp_cell_find(shared->work.known[source], shared->control.known_mask[source], key);
}

static void keep(const struct sp_cell *cell) {
    struct sp_work *work = &sp_rt.shared->work;
    struct sp_scratch *scratch = sp_scratch();
    uint32_t count = sp_at_most(work->run.cell_count, SP_CELL_LIMIT);
    for (uint32_t step = 0; step < 32; step++) {
        struct sp_cell_slot *slot = &scratch->cell_slots[(cell->key + step) % (2 * SP_CELL_LIMIT)];
        uint32_t index = slot->index;
        if (slot->beat != work->progress.beat || index >= count) {
            if (count == SP_CELL_LIMIT)
                return;
            *slot = (struct sp_cell_slot){work->progress.beat, count};
            scratch->cells[count] = *cell;
            work->run.cell_count = count + 1;
            return;
        }
        struct sp_cell *kept = &scratch->cells[index];
        if (kept->key == cell->key && kept->source == cell->source) {
            if (cell->value > kept->value)
                *kept = *cell;
            return;
        }
    }
}

static void keep_if_news(const struct sp_cell *cell) {
    const struct sp_cell_best *best = find_known(cell->source, cell->key);
    if (!best || !best->key || sp_cell_beats(best, cell->value, sp_rt.shared->work.run.input_size))
        keep(cell);
}

void sp_cells_keep_all(void) {
    sp_rt.shared->work.run.keeps_all_cells = true;
}

void sp_cells_drop_known(void) {
    struct sp_run *run = &sp_rt.shared->work.run;
    if (!run->keeps_all_cells)
        return;
    uint32_t count = sp_at_most(run->cell_count, SP_CELL_LIMIT);
    run->keeps_all_cells = false;
    run->cell_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct sp_cell cell = sp_scratch()->cells[i];
        cell.source %= SP_CELL_SOURCES;
        keep_if_news(&cell);
    }
}

void sp_cell_offer(const struct sp_cell *cell) {
    const struct sp_run *run = &sp_rt.shared->work.run;
    if (run->cell_count >= SP_CELL_LIMIT)
        sp_cells_drop_known();
    (run->keeps_all_cells ? keep : keep_if_news)(cell);
}

/* Nearly every cell is known, and lies in its own slot or the next. Choosing
 * between those two without a branch saves a wrong guess at most collisions. */
static inline bool is_plainly_known(const struct sp_shared *shared, const struct sp_cell *cell) {
    const struct sp_cell_best *slots = shared->work.known[SP_CELL_PLANNED];
    uint32_t mask = shared->control.known_mask[SP_CELL_PLANNED], key = cell->key;
    const struct sp_cell_best *best = &slots[(key + (slots[key & mask].key != key)) & mask];
    return best->key == key && !sp_cell_beats(best, cell->value, shared->work.run.input_size) &&
           !shared->work.run.keeps_all_cells;
}

void sp_cells_learn(const struct sp_cell *cells, uint32_t count) {
    struct sp_work *work = &sp_rt.shared->work;
    for (const struct sp_cell *cell = cells; cell < cells + count; cell++) {
        uint32_t source = cell->source % SP_CELL_SOURCES;
        struct sp_cell_best *best = find_known(source, cell->key);
        if (!best)
            continue;
        work->known_count[source] += !best->key;
        *best = (struct sp_cell_best){cell->key, work->run.input_size, cell->value};
    }
}

void sp_state_edge_offer(const struct sp_cell *state, uint32_t edge) {
    struct sp_cell cell = *state;
    cell.key = sp_cell_key(sp_mix((uint64_t)edge << 32 | state->key));
    if (!is_plainly_known(sp_rt.shared, &cell))
        sp_cell_offer(&cell);
}

void sp_plan_offer(const struct sp_cell *cell) {
    if (sp_rt.shared->control.plan.kind == SP_PLAN_EDGES)
        sp_edges_end_state(cell);
    else if (!is_plainly_known(sp_rt.shared, cell))
        sp_cell_offer(cell);
}

void sp_probe_store(uint32_t word, int64_t value, const void *object) {
    struct sp_shared *shared = sp_rt.shared;
    struct sp_cell cell;
    if (sp_watch_store(&shared->work.run.watch, &shared->control.plan, word - 1, value, object,
                       &cell))
        sp_plan_offer(&cell);
}

static int64_t nth(int64_t first, int64_t step, uint64_t n) {
    return (int64_t)((uint64_t)first + (uint64_t)step * n);
}

void sp_probe_store_run(uint32_t word, int64_t first, int64_t step, uint64_t count) {
    uint64_t skipped = count > 2 * RUN_ENDS ? count - 2 * RUN_ENDS : 0;
    for (uint64_t n = 0; n < count; n++) {
        if (n == RUN_ENDS) {
            n += skipped;
            sp_rt.shared->work.run.watch.steps.count += word == 1 ? skipped : 0;
        }
        sp_probe_store(word, nth(first, step, n), NULL);
    }
}

/* Events go straight into the run's record. Returns false if the site is silent. */
static inline bool trace(uint32_t site, int64_t value, uint32_t object) {
    struct sp_run *run = &sp_rt.shared->work.run;
    uint32_t *tally = &sp_scratch()->site_tallies[site % SP_SITE_LIMIT];
    uint32_t stamp = run->logged_runs << TALLY_BITS;
    uint32_t used = *tally - stamp < 1U << TALLY_BITS ? *tally - stamp : 0;
    uint32_t count = run->event_count;
    if (used >= SP_TRACE_EVENTS_PER_SITE || count >= sp_at_most(run->event_room, SP_EVENT_LIMIT))
        return false;
    *tally = stamp + used + 1;
    struct sp_trace_event *events = (struct sp_trace_event *)(sp_next_record() + 1);
    events[count] = (struct sp_trace_event){site, object, value};
    run->event_count = count + 1;
    return true;
}

void sp_trace_store(uint32_t word, int64_t value, const void *object) {
    trace(word - 1, value, object ? sp_cell_key(sp_mix((uintptr_t)object)) : 0);
}

void sp_trace_store_run(uint32_t word, int64_t first, int64_t step, uint64_t count) {
    uint64_t n = 0;
    while (n < count && trace(word - 1, nth(first, step, n), 0))
        n++;
}
