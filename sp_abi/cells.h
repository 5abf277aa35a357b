/* cells.h: state as the fuzzer sees it. Every feedback reduces a run to cells,
 * each with a key and a value. A cell is news if its key is unknown, its value
 * is greater than the best so far, or it ties with a shorter input.
 *
 * The runtime looks cells up in tables that the fuzzer has filled, so there is
 * no state map to clear or scan: a run touches only the cells that it reaches. */
#ifndef SP_ABI_CELLS_H
#define SP_ABI_CELLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SP_CELL_DIMENSIONS 3
#define SP_MAX_SLOTS 512

enum sp_cell_source {
    SP_CELL_PLANNED, /* The feedback that the plan arms. */
    SP_CELL_MARK,    /* IJON_SET and IJON_INC: the key is a hash, the value 1. */
    SP_CELL_MAX,     /* IJON_MAX: the key is the slot plus 1. */
    SP_CELL_SOURCES
};

struct sp_cell {
    uint32_t key; /* Never 0. */
    uint32_t source;
    uint64_t value;
    int64_t at[SP_CELL_DIMENSIONS]; /* The variables' values, for reports. */
};

/* The best known for a key. In a table, key 0 marks a free slot. */
struct sp_cell_best {
    uint32_t key;
    uint32_t input_size;
    uint64_t value;
};

static inline bool sp_cell_beats(const struct sp_cell_best *best, uint64_t value,
                                 uint32_t input_size) {
    return value > best->value || (value == best->value && input_size < best->input_size);
}

static inline uint64_t sp_mix(uint64_t z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

static inline uint32_t sp_cell_key(uint64_t hash) {
    return (uint32_t)hash ? (uint32_t)hash : 1;
}

/* Returns the slot of `key`, the free one where it belongs, or NULL if its
 * neighbourhood is full. The search is bounded because the table may lie in
 * memory that the target can overwrite. `mask` is the slot count less 1. */
static inline struct sp_cell_best *sp_cell_find(struct sp_cell_best *slots, uint32_t mask,
                                                uint32_t key) {
    for (uint32_t step = 0; step < 32; step++) {
        struct sp_cell_best *slot = &slots[(key + step) & mask];
        if (slot->key == key || slot->key == 0)
            return slot;
    }
    return NULL;
}

#endif
