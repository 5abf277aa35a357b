/* goals.h: which compares are still worth work. A goal is a compare's place
 * together with the value wanted there. Each attempt makes the next less likely,
 * so the work for a goal grows only with the fourth root of the times it is met.
 * Goals are hashed into a fixed table; those that collide share a count. */
#ifndef SP_MUTATE_GOALS_H
#define SP_MUTATE_GOALS_H

#include "sp_mutate/bytes.h"
#include "sp_mutate/rng.h"

#define GOAL_SLOTS (1U << 19)

struct goals {
    struct goal {
        uint8_t attempts : 7;
        uint8_t reached : 1; /* Both operands have been seen equal. */
    } slots[GOAL_SLOTS];
};

static inline uint64_t goal_key(uint32_t place, struct bytes wanted) {
    uint64_t key = (bytes_hash(wanted) + place) * 0xd6e8feb86659fd93U;
    return key ^ key >> 32;
}

static inline struct goal *goal_at(struct goals *goals, uint64_t key) {
    return &goals->slots[key % GOAL_SLOTS];
}

/* Decides on an attempt and counts it. The first `effort` are certain for a
 * goal not yet reached. */
static inline bool goal_attempt(struct goal *goal, struct rng *rng, uint32_t effort) {
    uint64_t wear = goal->reached ? 2 * goal->attempts + 2 : goal->attempts + 1;
    if (rng_below(rng, (uint32_t)(wear * wear * wear)) >= effort * effort * effort)
        return false;
    goal->attempts += goal->attempts < 127;
    return true;
}

#endif
