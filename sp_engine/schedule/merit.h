/* merit.h: how much time a feedback deserves, from what it has cost and shown.
 *
 * New edges are the real pay, but deep state pays none until its last step. So
 * merit also reads how a feedback behaves. Real state advances now and then, in
 * long chains of small steps. A trivial variable soon stops advancing; noise
 * advances with most mutants; raw input advances sideways, into dead ends; a measure of length
 * needs long steps. Pure. */
#ifndef SP_ENGINE_SCHEDULE_MERIT_H
#define SP_ENGINE_SCHEDULE_MERIT_H

#include <stdbool.h>
#include <stdint.h>

struct account {
    uint64_t executions, spent_ns;
    uint64_t advances;   /* Mutants that reached a new cell or raised one. */
    uint64_t dry;        /* Mutants since the last of those. */
    uint64_t generation; /* The longest chain of them. */
    uint64_t edges_paid, crashes_paid;
    uint64_t from_peers; /* Exchanges in which another instance took it further. */
    double advance_rate; /* Per mutant, of late. */
    double step_bytes;   /* What an advance adds to the input, of late. */
    double sideways;     /* The part of recent advances that were not onward. */
    double recent_pay;
};

/* What one series of mutants gained. */
struct harvest {
    uint32_t advances;
    uint32_t onward; /* Those that went through their parent's state on the way. */
};

void account_count_round(struct account *account, uint32_t mutants, struct harvest harvest,
                         uint32_t generation);
void account_count_step(struct account *account, uint32_t bytes);

/* After a turn, with the finds that it made. */
void account_count_turn(struct account *account, uint64_t executions, uint64_t spent_ns,
                        uint64_t edges, uint64_t crashes);

/* Another feedback's input opened new cells here, so there is more to try. */
void account_refresh(struct account *account);

/* Another instance has taken this feedback further. */
void account_follow(struct account *account, const struct account *theirs);

bool account_is_saturated(const struct account *account, uint32_t cells);
/* Whether it has had enough runs for its size that a deeper history is worth a try. */
bool account_is_roomy(const struct account *account, uint32_t cells);
bool account_is_noise(const struct account *account, uint32_t cells);

/* A weight above 0. An untried feedback's is its prior. If the target has `vetted` each
 * step, then advances that are many or long are no sign of noise. */
double merit(const struct account *account, double prior, uint32_t cells, bool vetted);

#endif
