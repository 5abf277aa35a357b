/* arms.h: the one estimator that divides time, among stages, among variables, and among one
 * variable's feedbacks. Each of those is an arm, as in a bandit problem. The next turn goes to the
 * arm with the greatest
 *
 *     (its share of all beliefs + a floor + its recent pay) / (a trial's cost + its recent cost)
 *
 * So in the long run, time follows belief plus pay. An arm with little belief waits until the run
 * is old enough to afford it, and none waits for ever. Pure: the time is passed in. */
#ifndef SP_ENGINE_SCHEDULE_ARMS_H
#define SP_ENGINE_SCHEDULE_ARMS_H

#include <stddef.h>
#include <stdint.h>

/* Start with all zero. */
struct arm {
    double belief; /* Set by the arm's owner, on any scale. 0 if it cannot run. */
    /* Later sums are given more weight, which fades the earlier without a pass over all arms. */
    double pay, cost_ns;
};

/* What one turn cost and found. */
struct outcome {
    uint64_t ns, runs;
    uint32_t edges, crashes; /* Inputs that brought new ones. */
    double growth;           /* All of its finds, as a part of the coverage so far. */
};

/* Returns the index of the arm whose turn it is, or `count` if none can run. */
size_t arms_pick(const struct arm *arms, size_t count, uint64_t now_ns, uint64_t trial_ns);
void arm_charge(struct arm *arm, struct outcome outcome, uint64_t now_ns);

/* The part of recent time that went to the arm. */
double arm_share(const struct arm *arm, uint64_t now_ns);

/* How long a turn should last, in a run of this age. */
uint64_t arms_turn_ns(uint64_t now_ns);

#endif
