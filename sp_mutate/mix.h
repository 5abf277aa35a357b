/* mix.h: a random choice among a few arms, whose shares follow what each has
 * paid for its uses lately. No arm ever loses its share altogether. */
#ifndef SP_MUTATE_MIX_H
#define SP_MUTATE_MIX_H

#include "sp_mutate/rng.h"

#define MIX_ARM_LIMIT 32
#define MIX_WHEEL_SIZE 512

struct mix {
    uint32_t arm_count;
    uint8_t wheel[MIX_WHEEL_SIZE];      /* Each arm, as often as its share. */
    uint32_t fresh_uses[MIX_ARM_LIMIT]; /* Since the last update. */
    struct mix_arm {
        double weight, uses, pay;
    } arms[MIX_ARM_LIMIT];
};

/* `weights` are the shares while nothing is known. */
void mix_init(struct mix *mix, const uint8_t *weights, uint32_t arm_count);

/* Works uses and pay into the shares. */
void mix_update(struct mix *mix);

static inline uint32_t mix_pick(const struct mix *mix, struct rng *rng) {
    return mix->wheel[rng_next(rng) % MIX_WHEEL_SIZE];
}

static inline void mix_use(struct mix *mix, uint32_t arm, uint32_t cost) {
    mix->fresh_uses[arm] += cost;
}

static inline void mix_pay(struct mix *mix, uint32_t arm, double pay) {
    mix->arms[arm].pay += pay;
}

#endif
