#include "sp_engine/schedule/arms.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"

#include <math.h>

static double weight_at(uint64_t now_ns) {
    return pow((double)now_ns + 1, RECENCY_POWER);
}

size_t arms_pick(const struct arm *arms, size_t count, uint64_t now_ns, uint64_t trial_ns) {
    double beliefs = 0, running = 0;
    for (size_t i = 0; i < count; i++) {
        beliefs += arms[i].belief;
        running += arms[i].belief > 0;
    }
    if (beliefs == 0)
        return count;
    double weight = weight_at(now_ns), trial = (double)trial_ns * weight;
    double per_belief = weight / beliefs, least = weight * FLOOR_SHARE / running;
    double best_claim = 0, best_cost = 1;
    size_t best = count;
    for (size_t i = 0; i < count; i++) {
        double claim = arms[i].belief * per_belief + least + arms[i].pay;
        double cost = trial + arms[i].cost_ns;
        if (claim * best_cost > best_claim * cost && arms[i].belief > 0) {
            best = i;
            best_claim = claim;
            best_cost = cost;
        }
    }
    return best;
}

void arm_charge(struct arm *arm, struct outcome outcome, uint64_t now_ns) {
    double weight = weight_at(now_ns);
    arm->pay += weight * PAY_PER_GROWTH * outcome.growth;
    arm->cost_ns += weight * (double)outcome.ns;
}

double arm_share(const struct arm *arm, uint64_t now_ns) {
    double recent_ns = ((double)now_ns + 1) / (RECENCY_POWER + 1);
    return fmin(arm->cost_ns / weight_at(now_ns) / recent_ns, 1);
}

uint64_t arms_turn_ns(uint64_t now_ns) {
    return MIN(MAX(now_ns / TURNS_PER_RUN, LEAST_TURN_NS), LONGEST_TURN_NS);
}
