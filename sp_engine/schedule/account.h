/* account.h: what a feedback has cost and found, and how much of its prior it still deserves.
 *
 * Deep state pays no edge until its last step, so the evidence for a feedback is the relative
 * growth of its pool: by what part its advances rise when its runs rise by a given part. That is
 * about 1 while a search makes steady progress and falls to 0 as it dries up, whatever the size of
 * the pool, the speed of the target and the age of the run. Pure. */
#ifndef SP_ENGINE_SCHEDULE_ACCOUNT_H
#define SP_ENGINE_SCHEDULE_ACCOUNT_H

#include "sp_engine/schedule/arms.h"

#include <stdbool.h>

struct account {
    uint64_t executions, spent_ns;
    uint64_t advances;   /* Its own mutants that added a cell or raised one. */
    uint64_t generation; /* The longest chain of them. */
    uint64_t edges_paid, crashes_paid;
    uint64_t from_peers; /* Exchanges in which another instance took it further. */
    double growth;       /* Recent, from 0 to 1. It means nothing before the first execution. */
    double stride;       /* The bytes that an advance has lately added to its input. */
};

/* What one turn's mutants gained in the pool. */
struct harvest {
    uint32_t advances, generation;
    uint32_t strides; /* Advances whose added bytes were measured, and the sum of those. */
    uint64_t stride_bytes;
    bool refilling; /* The pool had lost cells to eviction, so the turn says nothing of growth. */
};

void account_charge(struct account *account, struct outcome outcome, struct harvest harvest);

/* Another instance has taken this feedback further. */
void account_follow(struct account *account, const struct account *theirs);

/* The factor on its prior: about 1 if it is untried or growing, and never 0. */
double account_vigour(const struct account *account);

bool account_is_saturated(const struct account *account);
/* Whether its cells come too easily to be worth much, as those of a checksum do. */
bool account_is_noisy(const struct account *account);

#endif
