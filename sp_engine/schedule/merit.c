#include "sp_engine/schedule/merit.h"

#include <math.h>

static double blend(double old, double sample, double weight) {
    return old + (sample - old) * weight;
}

void account_count_round(struct account *account, uint32_t mutants, struct harvest harvest,
                         uint32_t generation) {
    uint32_t advances = harvest.advances;
    if (advances)
        account->sideways = blend(account->sideways, 1 - (double)harvest.onward / advances,
                                  advances / (advances + 24.0));
    account->advance_rate = blend(account->advance_rate, (double)advances / mutants, 1.0 / 8);
    account->advances += advances;
    account->dry = advances ? 0 : account->dry + mutants;
    if (harvest.onward && generation > account->generation)
        account->generation = generation;
}

void account_count_step(struct account *account, uint32_t bytes) {
    account->step_bytes = blend(account->step_bytes, bytes, 1.0 / 8);
}

void account_count_turn(struct account *account, uint64_t executions, uint64_t spent_ns,
                        uint64_t edges, uint64_t crashes) {
    account->executions += executions;
    account->spent_ns += spent_ns;
    account->edges_paid += edges;
    account->crashes_paid += crashes;
    account->recent_pay = account->recent_pay * 0.95 + (edges + crashes > 0);
}

void account_refresh(struct account *account) {
    account->dry /= 2;
}

void account_follow(struct account *account, const struct account *theirs) {
    account->from_peers++;
    if (theirs->generation <= account->generation)
        return;
    account->generation = theirs->generation;
    account->advance_rate = theirs->advance_rate;
    account->step_bytes = theirs->step_bytes;
    account->sideways = theirs->sideways;
}

/* How long a silence means nothing: more where there are many cells to try, and
 * where earlier advances were slow to come. */
static double patience(const struct account *account, uint32_t cells) {
    double until_last_advance = fmax((double)account->executions - (double)account->dry, 0);
    return 128 + 4.0 * cells + until_last_advance / 4;
}

bool account_is_saturated(const struct account *account, uint32_t cells) {
    return (double)account->dry > 2 * patience(account, cells);
}

bool account_is_roomy(const struct account *account, uint32_t cells) {
    return account->executions > 256 + 12 * (uint64_t)cells;
}

bool account_is_noise(const struct account *account, uint32_t cells) {
    return cells > 1024 && account->advance_rate > 0.35;
}

static double falling(double amount, double scale) {
    return 1 / (1 + amount / scale * (amount / scale));
}

double merit(const struct account *account, double prior, uint32_t cells, bool vetted) {
    double vigour = pow(1 + (double)account->dry / patience(account, cells), -1.5);
    double depth = 1 + fmin((double)account->generation, 32) / 2;
    double calm = falling(account->advance_rate, vetted ? 0.6 : 0.15);
    double thrift = falling(account->step_bytes, vetted ? 256 : 32);
    double onward = 0.1 + pow(1 - account->sideways, 2) * 0.9;
    /* A long chain is better evidence than the traces that the prior came from. */
    double belief = pow(prior, 1 - fmin((double)account->generation, 32) / 128);
    return belief * vigour * depth * calm * thrift * onward * (1 + 8 * account->recent_pay);
}
