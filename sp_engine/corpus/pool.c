#include "sp_engine/corpus/pool.h"

#include "sp_base/alloc.h"

#include <string.h>

#define RECENT_LIMIT 256

/* One input often holds many cells. */
struct shared_input {
    uint32_t holders;
    uint32_t place; /* Scratch for pool_order_by_input(). */
    uint8_t data[];
};

struct pool {
    struct pool_cell *cells;
    struct sp_cell_best *bests;
    uint32_t count, capacity;
    uint16_t *slots; /* Twice `capacity` of them: a cell's number plus 1, by key. */
    size_t input_bytes, byte_limit;
    bool full;
    uint32_t advances;
    uint16_t recent[RECENT_LIMIT];
};

struct pool *pool_new(size_t byte_limit) {
    struct pool *pool = xcalloc(1, sizeof *pool);
    pool->byte_limit = byte_limit;
    return pool;
}

static struct shared_input *shared_of(struct bytes input) {
    return (void *)(input.data - offsetof(struct shared_input, data));
}

static void release(struct pool *pool, struct bytes input) {
    if (!input.data)
        return;
    struct shared_input *shared = shared_of(input);
    if (--shared->holders)
        return;
    pool->input_bytes -= sizeof *shared + input.size;
    free(shared);
}

void pool_free(struct pool *pool) {
    if (!pool)
        return;
    for (uint32_t i = 0; i < pool->count; i++)
        release(pool, pool->cells[i].input);
    free(pool->cells);
    free(pool->bests);
    free(pool->slots);
    free(pool);
}

static uint16_t *slot_of(const struct pool *pool, uint32_t key) {
    uint32_t mask = pool->capacity * 2 - 1;
    uint32_t at = (uint32_t)sp_mix(key) & mask;
    while (pool->slots[at] && pool->bests[pool->slots[at] - 1].key != key)
        at = (at + 1) & mask;
    return &pool->slots[at];
}

static void make_room(struct pool *pool) {
    if (pool->count < pool->capacity || pool->capacity == POOL_CELL_LIMIT)
        return;
    pool->capacity = MAX(pool->capacity * 2, 4);
    pool->cells = xrealloc(pool->cells, pool->capacity, sizeof *pool->cells);
    pool->bests = xrealloc(pool->bests, pool->capacity, sizeof *pool->bests);
    free(pool->slots);
    pool->slots = xcalloc(pool->capacity * 2, sizeof *pool->slots);
    for (uint32_t i = 0; i < pool->count; i++)
        *slot_of(pool, pool->bests[i].key) = i + 1;
}

static void hold(struct pool *pool, struct pool_cell *cell, struct shared_input **copy,
                 struct bytes input) {
    if (!*copy) {
        *copy = xrealloc(NULL, 1, sizeof **copy + input.size);
        (*copy)->holders = 0;
        memcpy((*copy)->data, input.data, input.size);
        pool->input_bytes += sizeof **copy + input.size;
    }
    (*copy)->holders++;
    release(pool, cell->input);
    cell->input = (struct bytes){(*copy)->data, input.size};
}

struct pool_gain pool_offer(struct pool *pool, enum sp_cell_source source,
                            const struct sp_cell *cells, size_t count, struct bytes input,
                            struct lineage lineage) {
    struct pool_gain gain = {0};
    struct shared_input *copy = NULL;
    bool fits = pool_bytes(pool) + input.size <= pool->byte_limit;
    for (const struct sp_cell *offer = cells; offer < cells + count; offer++) {
        if (offer->source != source)
            continue;
        make_room(pool);
        uint16_t *slot = slot_of(pool, offer->key);
        bool is_new = !*slot;
        if (!is_new && !sp_cell_beats(&pool->bests[*slot - 1], offer->value, input.size))
            continue;
        if (!fits || (is_new && pool->count == POOL_CELL_LIMIT)) {
            pool->full = true;
            continue;
        }
        if (is_new) {
            pool->cells[pool->count] = (struct pool_cell){0};
            *slot = ++pool->count;
        }
        uint32_t index = *slot - 1;
        struct pool_cell *cell = &pool->cells[index];
        if (is_new || offer->value > pool->bests[index].value) {
            gain.advanced++;
            cell->picks = cell->focus = 0;
            cell->lineage = lineage;
            pool->recent[pool->advances++ % RECENT_LIMIT] = index;
        } else {
            gain.shortened++;
            if (!lineage.is_cut)
                cell->lineage.parent_size = 0;
        }
        cell->tight = cell->tight && lineage.is_cut && cell->picks;
        hold(pool, cell, &copy, input);
        memcpy(cell->at, offer->at, sizeof cell->at);
        pool->bests[index] = (struct sp_cell_best){offer->key, input.size, offer->value};
    }
    return gain;
}

uint32_t pool_count(const struct pool *pool) {
    return pool ? pool->count : 0;
}

size_t pool_bytes(const struct pool *pool) {
    size_t per_cell = sizeof *pool->cells + sizeof *pool->bests + 2 * sizeof *pool->slots;
    return pool ? sizeof *pool + pool->capacity * per_cell + pool->input_bytes : 0;
}

uint32_t pool_advances(const struct pool *pool) {
    return pool ? pool->advances : 0;
}

bool pool_is_full(const struct pool *pool) {
    return pool && pool->full;
}

const struct pool_cell *pool_cell(const struct pool *pool, uint32_t index) {
    return &pool->cells[index];
}

const struct sp_cell_best *pool_bests(const struct pool *pool) {
    return pool->bests;
}

uint32_t *pool_order_by_input(const struct pool *pool) {
    uint32_t *order = xrealloc(NULL, pool->count, sizeof *order);
    for (uint32_t i = 0; i < pool->count; i++)
        shared_of(pool->cells[i].input)->place = UINT32_MAX;
    for (uint32_t i = 0, taken = 0; i < pool->count; i++) {
        struct shared_input *shared = shared_of(pool->cells[i].input);
        if (shared->place == UINT32_MAX) {
            shared->place = taken;
            taken += shared->holders;
        }
        order[shared->place++] = i;
    }
    return order;
}

uint32_t pool_recent(const struct pool *pool, uint32_t age) {
    if (age < MIN(pool->advances, RECENT_LIMIT))
        return pool->recent[(pool->advances - 1 - age) % RECENT_LIMIT];
    return pool->count - 1 - age % pool->count;
}

/* Each doubling of age gets the same share, since how far back a dead end began
 * is not known. */
static uint32_t sample_by_age(const struct pool *pool, struct rng *rng) {
    return pool_recent(pool, rng_scaled(rng, pool->count) - 1);
}

static uint32_t least_picked(const struct pool *pool, struct rng *rng, bool by_age, int entrants) {
    uint32_t best = 0;
    for (int i = 0; i < entrants; i++) {
        uint32_t index = by_age ? sample_by_age(pool, rng) : rng_below(rng, pool->count);
        if (i == 0 || pool->cells[index].picks < pool->cells[best].picks)
            best = index;
    }
    return best;
}

static uint32_t most_valuable(const struct pool *pool, struct rng *rng) {
    uint32_t best = sample_by_age(pool, rng);
    for (uint32_t entrants = rng_scaled(rng, 32); entrants > 0; entrants--) {
        uint32_t index = rng_below(rng, pool->count);
        if (pool->bests[index].value > pool->bests[best].value)
            best = index;
    }
    return best;
}

uint32_t pool_pick(struct pool *pool, struct rng *rng) {
    uint32_t index = pool_recent(pool, 0);
    if (pool->cells[index].picks) {
        uint32_t way = rng_below(rng, 8);
        index = way < 3   ? least_picked(pool, rng, true, 3)
                : way < 6 ? least_picked(pool, rng, false, 12)
                          : most_valuable(pool, rng);
    }
    pool->cells[index].picks++;
    return index;
}

void pool_charge(struct pool *pool, uint32_t index, uint32_t picks) {
    pool->cells[index].picks += picks;
}

void pool_mark_tight(struct pool *pool, uint32_t index) {
    pool->cells[index].tight = true;
}

void pool_set_focus(struct pool *pool, uint32_t count, uint32_t focus) {
    for (uint32_t age = 0; age < MIN(count, RECENT_LIMIT); age++)
        pool->cells[pool_recent(pool, age)].focus = focus;
}
