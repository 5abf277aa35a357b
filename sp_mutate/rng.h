/* rng.h: a fast, seeded random source. Any state is a good one. */
#ifndef SP_MUTATE_RNG_H
#define SP_MUTATE_RNG_H

#include <stdbool.h>
#include <stdint.h>

struct rng {
    uint64_t state;
};

static inline uint64_t rng_next(struct rng *rng) {
    uint64_t z = rng->state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 32) * 0xd6e8feb86659fd93U;
    z = (z ^ z >> 32) * 0xd6e8feb86659fd93U;
    return z ^ z >> 32;
}

/* From 0 to limit - 1, or 0 if limit is 0. Multiplies, as division is slow. */
static inline uint32_t rng_below(struct rng *rng, uint32_t limit) {
    return (uint32_t)((rng_next(rng) >> 32) * limit >> 32);
}

/* From 1 to `limit`, which is not 0, with each doubling about equally likely. */
static inline uint32_t rng_scaled(struct rng *rng, uint32_t limit) {
    uint64_t ceiling = (uint64_t)1 << rng_below(rng, 33 - __builtin_clz(limit));
    return 1 + rng_below(rng, ceiling < limit ? (uint32_t)ceiling : limit);
}

static inline bool rng_percent(struct rng *rng, uint32_t percent) {
    return rng_below(rng, 100) < percent;
}

/* From 0 up to, but not including, 1. */
static inline double rng_unit(struct rng *rng) {
    return (double)(rng_next(rng) >> 11) * 0x1p-53;
}

#endif
