#include "sp_engine/corpus/pool.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"

#include <string.h>

#define RECENT_LIMIT 256
#define LEAST_CAPACITY 4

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
    uint32_t peak;   /* The greatest count so far. */
    uint32_t *slots; /* Twice `capacity` of them: a cell's number plus 1, by key. */
    size_t input_bytes, byte_limit;
    uint32_t advances, stamp, saved_stamp, picked;
    uint64_t evictions;
    /* The keys of the cells that advanced last. It has no more places than `cells`. */
    uint32_t *recent, recent_count;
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
    free(pool->recent);
    free(pool);
}

static uint32_t home_of(const struct pool *pool, uint32_t key) {
    return (uint32_t)sp_mix(key) & (pool->capacity * 2 - 1);
}

static uint32_t *slot_of(const struct pool *pool, uint32_t key) {
    uint32_t at = home_of(pool, key);
    while (pool->slots[at] && pool->bests[pool->slots[at] - 1].key != key)
        at = (at + 1) & (pool->capacity * 2 - 1);
    return &pool->slots[at];
}

static uint32_t recent_places(const struct pool *pool) {
    return MIN(pool->capacity, RECENT_LIMIT);
}

static void resize(struct pool *pool, uint32_t capacity) {
    uint32_t *recent = xcalloc(MIN(capacity, RECENT_LIMIT), sizeof *recent);
    uint32_t kept = MIN(pool->recent_count, MIN(recent_places(pool), capacity));
    for (uint32_t i = 0; i < kept; i++)
        recent[i] = pool->recent[(pool->recent_count - kept + i) % recent_places(pool)];
    free(pool->recent);
    pool->recent = recent;
    pool->recent_count = kept;
    pool->capacity = capacity;
    pool->cells = xrealloc(pool->cells, capacity, sizeof *pool->cells);
    pool->bests = xrealloc(pool->bests, capacity, sizeof *pool->bests);
    free(pool->slots);
    pool->slots = xcalloc(capacity * 2, sizeof *pool->slots);
    for (uint32_t i = 0; i < pool->count; i++)
        *slot_of(pool, pool->bests[i].key) = i + 1;
}

/* Later keys of the same run of slots move up, or the gap would hide them. */
static void free_slot(struct pool *pool, uint32_t gap) {
    uint32_t mask = pool->capacity * 2 - 1;
    for (uint32_t at = (gap + 1) & mask; pool->slots[at]; at = (at + 1) & mask) {
        uint32_t home = home_of(pool, pool->bests[pool->slots[at] - 1].key);
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            pool->slots[gap] = pool->slots[at];
            gap = at;
        }
    }
    pool->slots[gap] = 0;
}

/* The cell of a small sample that has been worked on most, or else the oldest. The pool must have
 * a cell besides the picked one. */
static uint32_t choose_victim(struct pool *pool) {
    uint32_t victim = 0;
    pool->evictions++;
    for (int i = 0; i < CELL_ENTRANTS; i++) {
        uint32_t index = sp_mix(pool->evictions * CELL_ENTRANTS + i) % (pool->count - 1);
        index += index >= pool->picked;
        const struct pool_cell *cell = &pool->cells[index], *worst = &pool->cells[victim];
        if (i == 0 ||
            (cell->picks != worst->picks ? cell->picks > worst->picks : cell->stamp < worst->stamp))
            victim = index;
    }
    return victim;
}

static void evict_one(struct pool *pool) {
    uint32_t index = choose_victim(pool), last = --pool->count;
    release(pool, pool->cells[index].input);
    free_slot(pool, slot_of(pool, pool->bests[index].key) - pool->slots);
    if (index == last)
        return;
    *slot_of(pool, pool->bests[last].key) = index + 1;
    pool->cells[index] = pool->cells[last];
    pool->bests[index] = pool->bests[last];
    pool->picked = pool->picked == last ? index : pool->picked;
}

bool pool_shrink(struct pool *pool, size_t bytes, uint32_t cells) {
    while (pool->count > 1 && (pool_bytes(pool) > bytes || pool->count > cells))
        evict_one(pool);
    while (pool->capacity > LEAST_CAPACITY && pool->count < pool->capacity / 4)
        resize(pool, pool->capacity / 2);
    return pool_bytes(pool) <= bytes;
}

static uint32_t add_cell(struct pool *pool, uint32_t key) {
    if (pool->count == POOL_CELL_LIMIT)
        evict_one(pool);
    if (pool->count == pool->capacity)
        resize(pool, MAX(pool->capacity * 2, LEAST_CAPACITY));
    pool->cells[pool->count] = (struct pool_cell){0};
    return *slot_of(pool, key) = ++pool->count;
}

static void hold(struct pool *pool, struct pool_cell *cell, struct shared_input **copy,
                 struct bytes input) {
    if (!*copy) {
        *copy = xrealloc(NULL, 1, sizeof **copy + input.size);
        (*copy)->holders = 0;
        memcpy((*copy)->data, input.data, input.size);
        pool->input_bytes += sizeof **copy + input.size;
        pool->stamp++;
    }
    (*copy)->holders++;
    release(pool, cell->input);
    cell->input = (struct bytes){(*copy)->data, input.size};
    cell->stamp = pool->stamp;
}

struct pool_gain pool_offer(struct pool *pool, enum sp_cell_source source,
                            const struct sp_cell *cells, size_t count, struct bytes input,
                            struct lineage lineage) {
    struct pool_gain gain = {0};
    struct shared_input *copy = NULL;
    bool raised = false;
    for (const struct sp_cell *offer = cells; offer < cells + count; offer++) {
        if (offer->source != source)
            continue;
        uint32_t number = pool->count ? *slot_of(pool, offer->key) : 0;
        bool is_new = !number;
        if (!is_new && !sp_cell_beats(&pool->bests[number - 1], offer->value, input.size))
            continue;
        uint32_t index = (is_new ? add_cell(pool, offer->key) : number) - 1;
        struct pool_cell *cell = &pool->cells[index];
        if (is_new || offer->value > pool->bests[index].value) {
            gain.advanced++;
            cell->picks = cell->focus = cell->cost_ns = 0;
            cell->lineage = lineage;
            pool->recent[pool->recent_count++ % recent_places(pool)] = offer->key;
            raised |= !is_new;
        } else {
            gain.shortened++;
            cell->cost_ns = lineage.is_cut ? cell->cost_ns : 0;
            if (!lineage.is_cut)
                cell->lineage.parent_size = 0;
        }
        cell->tight = cell->tight && lineage.is_cut && cell->picks;
        hold(pool, cell, &copy, input);
        memcpy(cell->at, offer->at, sizeof cell->at);
        pool->bests[index] = (struct sp_cell_best){offer->key, input.size, offer->value};
    }
    pool_shrink(pool, pool->byte_limit, POOL_CELL_LIMIT);
    pool->advances += raised || pool->count > pool->peak;
    pool->peak = MAX(pool->peak, pool->count);
    return gain;
}

uint32_t pool_count(const struct pool *pool) {
    return pool ? pool->count : 0;
}

/* Room for cells that it does not hold is not counted, as little of it is ever touched. */
size_t pool_bytes(const struct pool *pool) {
    size_t per_cell = sizeof *pool->cells + sizeof *pool->bests + 2 * sizeof *pool->slots;
    return pool ? sizeof *pool + pool->count * per_cell + pool->input_bytes : 0;
}

uint32_t pool_advances(const struct pool *pool) {
    return pool ? pool->advances : 0;
}

bool pool_has_shrunk(const struct pool *pool) {
    return pool && pool->count < pool->peak;
}

uint32_t pool_stamp(const struct pool *pool) {
    return pool ? pool->stamp : 0;
}

uint32_t pool_saved_stamp(const struct pool *pool) {
    return pool ? pool->saved_stamp : 0;
}

void pool_mark_saved(struct pool *pool) {
    if (pool)
        pool->saved_stamp = pool->stamp;
}

const struct pool_cell *pool_cell(const struct pool *pool, uint32_t index) {
    return &pool->cells[index];
}

const struct sp_cell_best *pool_bests(const struct pool *pool) {
    return pool ? pool->bests : NULL;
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
    uint32_t number = 0;
    if (age < MIN(pool->recent_count, recent_places(pool)))
        number = *slot_of(pool, pool->recent[(pool->recent_count - 1 - age) % recent_places(pool)]);
    return number ? number - 1 : pool->count - 1 - age % pool->count;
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
    for (uint32_t entrants = rng_scaled(rng, 4 * CELL_ENTRANTS); entrants > 0; entrants--) {
        uint32_t index = rng_below(rng, pool->count);
        if (pool->bests[index].value > pool->bests[best].value)
            best = index;
    }
    return best;
}

void pool_pick(struct pool *pool, struct rng *rng) {
    pool->picked = pool_recent(pool, 0);
    if (pool_picked(pool)->picks) {
        uint32_t way = rng_below(rng, 100);
        pool->picked = way < BEST_CELL_PERCENT ? most_valuable(pool, rng)
                       : way < BEST_CELL_PERCENT + NEW_CELL_PERCENT
                           ? least_picked(pool, rng, true, CELL_ENTRANTS / 2)
                           : least_picked(pool, rng, false, CELL_ENTRANTS);
    }
    pool->cells[pool->picked].picks++;
}

const struct pool_cell *pool_picked(const struct pool *pool) {
    return &pool->cells[pool->picked];
}

void pool_mark_picked_tight(struct pool *pool) {
    pool->cells[pool->picked].tight = true;
}

void pool_set_picked_cost(struct pool *pool, uint64_t cost_ns) {
    pool->cells[pool->picked].cost_ns = MIN(MAX(cost_ns, 1), UINT32_MAX);
}

void pool_set_focus(struct pool *pool, uint32_t count, uint32_t focus) {
    for (uint32_t age = 0; age < MIN(count, RECENT_LIMIT); age++)
        pool->cells[pool_recent(pool, age)].focus = focus;
}
