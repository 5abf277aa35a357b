#include "sp_runtime/rewind/tally.h"

#include "sp_runtime/annotations.h"
#include "sp_runtime/probes.h"
#include "sp_runtime/scratch.h"

/* Followed by the hits, the stash's hits, the cells and, if annotations were used, the maxima. */
struct head {
    uint32_t hit_count, stashed_count, cell_count;
    bool with_plan;
    struct sp_annotations annotations;
    struct sp_watch watch;
};

static uint32_t *listed;

void sp_tally_open(void) {
    listed = sp_store_take(SP_HIT_LIMIT * sizeof *listed);
}

static uint32_t list_hits(const uint8_t *counters) {
    const struct sp_annotations *notes = sp_rt.annotations;
    if (counters == sp_rt.stash && !notes->stashed)
        return 0;
    sp_scan_find(sp_rt.scan, counters, sp_edges_in_use());
    if (counters == sp_rt.edges && notes->used)
        sp_annotations_list_states(sp_rt.scan);
    return sp_scan_list_hits(sp_rt.scan, counters, listed, SP_HIT_LIMIT);
}

static uint32_t save_hits(struct sp_tape *tape, const uint8_t *counters) {
    uint32_t count = list_hits(counters);
    sp_tape_write(tape, listed, count * sizeof *listed);
    return count;
}

bool sp_tally_save(struct sp_tape *tape, bool with_plan) {
    const struct sp_run *run = &sp_rt.shared->work.run;
    struct head *head = sp_tape_next(tape, sizeof *head);
    if (!head)
        return false;
    head->with_plan = with_plan;
    head->annotations = run->annotations;
    head->watch = run->watch;
    head->hit_count = save_hits(tape, sp_rt.edges);
    head->stashed_count = save_hits(tape, sp_rt.stash);
    head->cell_count = sp_at_most(run->cell_count, SP_CELL_LIMIT);
    sp_tape_write(tape, sp_scratch()->cells, head->cell_count * sizeof(struct sp_cell));
    if (run->annotations.used)
        sp_tape_write(tape, sp_rt.maxima, SP_MAX_SLOTS * sizeof *sp_rt.maxima);
    return run->keeps_all_cells;
}

static void load_hits(struct sp_tape *tape, uint8_t *counters, uint32_t count) {
    const uint32_t *hits = sp_tape_next(tape, count * sizeof *hits);
    for (uint32_t i = 0; i < count; i++)
        counters[sp_hit_index(hits[i])] = sp_hit_count(hits[i]);
}

void sp_tally_load(struct sp_tape *tape) {
    struct sp_run *run = &sp_rt.shared->work.run;
    const struct head *head = sp_tape_next(tape, sizeof *head);
    load_hits(tape, sp_rt.edges, head->hit_count);
    load_hits(tape, sp_rt.stash, head->stashed_count);
    const struct sp_cell *cells = sp_tape_next(tape, head->cell_count * sizeof *cells);
    for (uint32_t i = 0; i < head->cell_count; i++)
        if (head->with_plan || cells[i].source != SP_CELL_PLANNED)
            sp_cell_offer(&cells[i]);
    if (head->with_plan)
        run->watch = head->watch;
    if (head->annotations.used) {
        run->annotations = head->annotations;
        size_t size = SP_MAX_SLOTS * sizeof *sp_rt.maxima;
        sp_copy(sp_rt.maxima, sp_tape_next(tape, size), size);
    }
}

static void add_hits(uint8_t *bins, const uint8_t *counters) {
    for (uint32_t i = 0, count = list_hits(counters); i < count; i++)
        bins[sp_hit_index(listed[i]) % SP_TALLY_BINS] += sp_hit_count(listed[i]);
}

void sp_tally_count(uint8_t bins[SP_TALLY_BINS]) {
    sp_zero(bins, SP_TALLY_BINS);
    add_hits(bins, sp_rt.edges);
    add_hits(bins, sp_rt.stash);
}
