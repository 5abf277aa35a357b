#include "sp_engine/schedule/account.h"

#include "sp_engine/schedule/tuning.h"

#include <math.h>

static double runs_of(const struct account *account) {
    return ASSUMED_RUNS + (double)account->executions;
}

static double advances_of(const struct account *account) {
    return ASSUMED_ADVANCES + (double)account->advances;
}

static double growth_of(const struct account *account) {
    return account->executions ? account->growth : 1;
}

/* Growth fades with the feedback's own runs and not with the clock. A pool that has had no turn
 * for an hour has not been shown to be dry. */
void account_charge(struct account *account, struct outcome outcome, struct harvest harvest) {
    double kept = pow(1 + (double)outcome.runs / runs_of(account), -RECENCY_POWER);
    double gained = RECENCY_POWER * log1p(harvest.advances / advances_of(account));
    account->growth = fmin(1, growth_of(account) * (harvest.refilling ? 1 : kept) + gained);
    account->stride = (account->stride * ASSUMED_ADVANCES + (double)harvest.stride_bytes) /
                      (ASSUMED_ADVANCES + harvest.strides);
    account->executions += outcome.runs;
    account->spent_ns += outcome.ns;
    account->advances += harvest.advances;
    account->edges_paid += outcome.edges;
    account->crashes_paid += outcome.crashes;
    if (harvest.generation > account->generation)
        account->generation = harvest.generation;
}

void account_follow(struct account *account, const struct account *theirs) {
    account->from_peers++;
    account->growth = fmax(account->growth, theirs->growth);
}

/* The part of recent mutants that advanced, against the rate at which that means little. */
static double ease(const struct account *account) {
    return growth_of(account) * advances_of(account) / runs_of(account) / EASY_RATE;
}

double account_vigour(const struct account *account) {
    double cheapness = pow(ease(account), 2) + pow(account->stride / LONG_STRIDE, 2) +
                       fmin(advances_of(account) / MANY_ADVANCES, MOST_SIZE_DOUBT);
    double depth = pow((double)account->generation, 2) / advances_of(account) / LONG_CHAIN;
    double growth = growth_of(account) * (1 + DEPTH_GAIN * depth / (1 + depth));
    return LEAST_VIGOUR + (1 - LEAST_VIGOUR) * growth / (1 + cheapness);
}

bool account_is_saturated(const struct account *account) {
    return growth_of(account) < LEAST_VIGOUR;
}

bool account_is_noisy(const struct account *account) {
    return ease(account) > 2;
}
