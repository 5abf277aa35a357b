#include "sp_mutate/mix.h"

#include <string.h>

/* Older results fade once there is this much pay per arm. */
#define REMEMBERED_PAY 16.0
/* An arm is taken for average until its own results outweigh this much pay. */
#define ASSUMED_PAY 3.0
/* How far results may move a share, either way. */
#define SWING 5.0

/* The arm's pay per use, over that of all arms. */
static double merit(const struct mix_arm *arm, double mean_rate) {
    double ratio = (arm->pay + ASSUMED_PAY) / (arm->uses * mean_rate + ASSUMED_PAY);
    return ratio > SWING ? SWING : ratio < 1 / SWING ? 1 / SWING : ratio;
}

static void fill_wheel(struct mix *mix, double mean_rate) {
    double bounds[MIX_ARM_LIMIT] = {0}, total = 0;
    for (uint32_t i = 0; i < mix->arm_count; i++)
        bounds[i] = total += mix->arms[i].weight * merit(&mix->arms[i], mean_rate);
    uint32_t spare = MIX_WHEEL_SIZE - mix->arm_count, begin = 0;
    for (uint32_t i = 0; i < mix->arm_count; i++) {
        uint32_t end = i + 1 + (uint32_t)(bounds[i] / total * spare);
        memset(mix->wheel + begin, (int)i, end - begin);
        begin = end;
    }
}

void mix_init(struct mix *mix, const uint8_t *weights, uint32_t arm_count) {
    *mix = (struct mix){.arm_count = arm_count};
    for (uint32_t i = 0; i < arm_count; i++)
        mix->arms[i].weight = weights[i];
    fill_wheel(mix, 0);
}

void mix_update(struct mix *mix) {
    double uses = 0, pay = 0;
    for (uint32_t i = 0; i < mix->arm_count; i++) {
        uses += mix->arms[i].uses += mix->fresh_uses[i];
        pay += mix->arms[i].pay;
        mix->fresh_uses[i] = 0;
    }
    fill_wheel(mix, uses > 0 ? pay / uses : 0);
    double remembered = REMEMBERED_PAY * mix->arm_count;
    for (uint32_t i = 0; pay > remembered && i < mix->arm_count; i++) {
        mix->arms[i].uses *= remembered / pay;
        mix->arms[i].pay *= remembered / pay;
    }
}
