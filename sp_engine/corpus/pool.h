/* pool.h: one feedback's inputs, the best for each cell. Bounded in cells and in
 * bytes: a full pool makes room by evicting cells that have been worked on most. */
#ifndef SP_ENGINE_CORPUS_POOL_H
#define SP_ENGINE_CORPUS_POOL_H

#include "sp_abi/cells.h"
#include "sp_mutate/bytes.h"
#include "sp_mutate/rng.h"

#define POOL_CELL_LIMIT 65536

/* How an input came about. */
struct lineage {
    uint32_t generation;  /* Gains in a row within this pool; 0 if it came from elsewhere. */
    uint32_t parent_size; /* 0 if it came from elsewhere. */
    bool mirrored;        /* It grew at its head rather than its tail. */
    bool is_cut;          /* It is a part of the input that held the cell. */
};

struct pool_cell {
    struct bytes input; /* Borrowed until the next pool_offer(). */
    int64_t at[SP_CELL_DIMENSIONS];
    struct lineage lineage;
    uint32_t focus;   /* Where inside the input it was last edited, or 0. */
    uint32_t picks;   /* Since it was found or raised. */
    uint32_t cost_ns; /* Of one run of its input; 0 until that has been measured. */
    uint32_t stamp;   /* The pool's stamp when it last got an input. */
    bool tight;       /* No shorter part of the input reaches it. */
};

struct pool_gain {
    uint32_t advanced; /* Cells that are new or have a greater value. */
    uint32_t shortened;
};

struct pool;

struct pool *pool_new(size_t byte_limit);
void pool_free(struct pool *pool); /* Accepts NULL. */

/* Copies the input if it wins any of the cells that come from `source`. */
struct pool_gain pool_offer(struct pool *pool, enum sp_cell_source source,
                            const struct sp_cell *cells, size_t count, struct bytes input,
                            struct lineage lineage);

/* Evicts cells until it is within both bounds, or has one left. Returns false if even that one
 * takes too many bytes. */
bool pool_shrink(struct pool *pool, size_t bytes, uint32_t cells);

/* Cells are numbered in the order found, until one is evicted and the last takes its place. All of
 * these accept a NULL pool. */
uint32_t pool_count(const struct pool *pool);
size_t pool_bytes(const struct pool *pool);
/* The inputs so far that raised a cell, or gave it more cells than it ever had. So evicted cells
 * that are found again are no progress. Wraps around. */
uint32_t pool_advances(const struct pool *pool);
/* Whether it has fewer cells than it once had. */
bool pool_has_shrunk(const struct pool *pool);
/* Rises with each input that wins a cell. */
uint32_t pool_stamp(const struct pool *pool);
/* Its stamp at the last pool_mark_saved(), or 0 if there was none. */
uint32_t pool_saved_stamp(const struct pool *pool);
void pool_mark_saved(struct pool *pool);
const struct sp_cell_best *pool_bests(const struct pool *pool); /* One per cell. */

const struct pool_cell *pool_cell(const struct pool *pool, uint32_t index);

/* All cells' numbers, oldest first but with those that share an input together.
 * The caller frees them. */
uint32_t *pool_order_by_input(const struct pool *pool);

/* The cell that advanced `age` advances ago, or an older one's stand-in if the
 * pool does not remember that far. The pool must not be empty. */
uint32_t pool_recent(const struct pool *pool, uint32_t age);

/* Chooses a cell to work on: mostly new ones, and those least worked on. It is not evicted before
 * the next is picked. The pool must not be empty. */
void pool_pick(struct pool *pool, struct rng *rng);
const struct pool_cell *pool_picked(const struct pool *pool);
void pool_mark_picked_tight(struct pool *pool);
void pool_set_picked_cost(struct pool *pool, uint64_t cost_ns);

/* For the cells that the last offer advanced, of which there were `count`. */
void pool_set_focus(struct pool *pool, uint32_t count, uint32_t focus);

#endif
