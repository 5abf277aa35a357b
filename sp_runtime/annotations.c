/* Edge counters sit at fixed addresses, so no state can be mixed into them and
 * they cannot be switched off. Instead, whenever the state or the switch changes,
 * the counts since the last change are settled: dropped, or folded into the state
 * map and moved to a stash, from which they return when the run ends. */
#include "sp_runtime/annotations.h"

#include "sp_runtime/hints.h"
#include "sp_runtime/probes.h"
#include "sp_runtime/sancov.h"

#include <stdlib.h>

#define STATE_WORDS (SP_STATE_SIZE / SP_GROUP_SIZE / 64)
#define MAX_WORDS (SP_MAX_SLOTS / 64)

/* Runs the next statement with `bit` set to the number of each bit that is on. */
#define FOR_EACH_BIT(bit, words, count)                                                            \
    for (uint32_t word = 0; word < (count); word++)                                                \
        for (uint64_t rest = (words)[word], bit;                                                   \
             rest && ((bit) = word * 64 + __builtin_ctzll(rest), true); rest &= rest - 1)

static void set_bit(uint64_t *words, uint32_t bit) {
    uint64_t mask = UINT64_C(1) << bit % 64;
    if (!(words[bit / 64] & mask))
        __atomic_fetch_or(&words[bit / 64], mask, __ATOMIC_RELAXED);
}

/* NULL outside a fuzzer and during start-up. */
static struct sp_annotations *use(void) {
    if (sp_rt.annotations)
        sp_rt.annotations->used = true;
    return sp_rt.annotations;
}

static uint64_t with_state(uint64_t hash) {
    return sp_mix(hash + sp_rt.annotations->state * UINT64_C(0x9e3779b97f4a7c15));
}

static uint8_t *state_counter(uint64_t mixed) {
    uint32_t index = mixed >> 32 & sp_rt.state_mask;
    set_bit(sp_rt.annotations->state_groups, index / SP_GROUP_SIZE);
    return &sp_rt.states[index];
}

/* Empties `from` into `to`, or into nothing. With `fold`, each count also goes
 * to the state map, and with `state`, each edge is offered as a cell. Threads may be here together,
 * so the shared scan is not used. */
static void move_and_mark(uint8_t *from, uint8_t *to, bool fold, const struct sp_cell *state) {
    typedef uint64_t eight __attribute__((may_alias));
    uint32_t size = sp_edges_in_use();
    for (uint32_t line = 0; line < size; line += 32) {
        eight *words = (eight *)(from + line);
        if (!(words[0] | words[1] | words[2] | words[3]))
            continue;
        for (uint32_t edge = line; to && edge < line + 32; edge++) {
            edge += edge % 8 || words[(edge - line) / 8] ? 0 : 7;
            if (!from[edge])
                continue;
            if (state)
                sp_state_edge_offer(state, edge);
            sp_add_count(&to[edge], from[edge]);
            if (fold)
                sp_add_count(state_counter(with_state(edge)), from[edge]);
        }
        words[0] = words[1] = words[2] = words[3] = 0;
    }
}

static void move_counts(uint8_t *from, uint8_t *to) {
    move_and_mark(from, to, false, NULL);
}

static void settle(struct sp_annotations *notes, const struct sp_cell *state) {
    notes->stashed |= !notes->edges_off;
    move_and_mark(sp_rt.edges, notes->edges_off ? NULL : sp_rt.stash, notes->state != 0, state);
}

void sp_edges_end_state(const struct sp_cell *state) {
    struct sp_annotations *notes = use();
    if (notes)
        settle(notes, state);
}

void sp_hint_mark(uint64_t hash, bool counted) {
    if (!use())
        return;
    uint64_t mixed = with_state(~hash);
    uint8_t *counter = state_counter(mixed);
    sp_add_count(counter, counted || !*counter);
    if (sp_rt.shared)
        sp_cell_offer(
            &(struct sp_cell){.key = sp_cell_key(mixed), .source = SP_CELL_MARK, .value = 1});
}

void sp_hint_max(uint32_t slot, uint64_t value) {
    slot %= SP_MAX_SLOTS;
    if (!sp_rt.maxima || value <= sp_rt.maxima[slot] || !use())
        return;
    set_bit(sp_rt.annotations->max_slots, slot);
    sp_rt.maxima[slot] = value;
}

uint32_t sp_hint_state(void) {
    return sp_rt.annotations ? sp_rt.annotations->state : 0;
}

void sp_hint_set_state(uint32_t state) {
    struct sp_annotations *notes = use();
    if (!notes || notes->state == state)
        return;
    settle(notes, NULL);
    notes->state = state;
}

void sp_hint_record_edges(bool on) {
    struct sp_annotations *notes = use();
    if (!notes || notes->edges_off == !on)
        return;
    settle(notes, NULL);
    notes->edges_off = !on;
}

void sp_annotations_begin(void) {
    struct sp_annotations *notes = sp_rt.annotations;
    if (notes->used)
        *notes = (struct sp_annotations){0};
    if (&__afl_selective_coverage_start_off && __afl_selective_coverage_start_off)
        notes->used = notes->edges_off = true;
}

void sp_annotations_finish(void) {
    struct sp_annotations *notes = sp_rt.annotations;
    if (notes->rejected) {
        sp_coverage_discard(NULL);
        return;
    }
    if (notes->state || notes->edges_off)
        settle(notes, NULL);
    if (notes->stashed)
        move_counts(sp_rt.stash, sp_rt.edges);
    if (!sp_rt.shared)
        return;
    FOR_EACH_BIT(slot, notes->max_slots, MAX_WORDS) {
        uint64_t *maximum = &sp_rt.maxima[slot];
        sp_cell_offer(&(struct sp_cell){.key = slot + 1, .source = SP_CELL_MAX, .value = *maximum});
        *maximum = 0;
    }
}

void sp_annotations_list_states(struct sp_scan *scan) {
    FOR_EACH_BIT(group, sp_rt.annotations->state_groups, STATE_WORDS) {
        scan->groups[scan->count++] = SP_STATE_BASE + group * SP_GROUP_SIZE;
    }
}

void sp_coverage_discard(uint8_t *bin) {
    struct sp_annotations *notes = sp_rt.annotations;
    sp_sancov_collect();
    move_counts(sp_rt.edges, bin);
    if (notes->stashed)
        move_counts(sp_rt.stash, bin);
    FOR_EACH_BIT(group, notes->state_groups, STATE_WORDS) {
        for (uint32_t i = 0; i < SP_GROUP_SIZE; i++)
            sp_rt.states[(group * SP_GROUP_SIZE + i) & sp_rt.state_mask] = 0;
    }
    FOR_EACH_BIT(slot, notes->max_slots, MAX_WORDS) {
        if (sp_rt.maxima)
            sp_rt.maxima[slot] = 0;
        notes->max_slots[slot / 64] &= ~(UINT64_C(1) << slot % 64);
    }
    if (sp_rt.shared)
        sp_rt.shared->work.run.cell_count = 0;
}

void __afl_coverage_on(void) {
    sp_hint_record_edges(true);
}

void __afl_coverage_off(void) {
    sp_hint_record_edges(false);
}

void __afl_coverage_discard(void) {
    if (sp_rt.annotations)
        sp_coverage_discard(NULL);
}

/* Only a loop can go on to another input in this process. */
void __afl_coverage_skip(void) {
    if (!use())
        return;
    sp_rt.annotations->rejected = true;
    if (!sp_rt.looping)
        exit(0);
}

void __afl_coverage_interesting(uint8_t value, uint32_t id) {
    if (use())
        *state_counter(sp_mix(id)) = value;
}
