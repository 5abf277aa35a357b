/* rvmf: the extreme of one variable for each value of others, such as the farthest point at each
 * height. */
#include "sp_engine/kinds/proposals.h"

static void propose_rvmf(struct proposals *proposals, uint32_t v) {
    const struct profile *profile = &proposals->ranking->profiles[v];
    double prior = profile->roles[ROLE_POSITION] * (only_advances(proposals, v) ? 1 : DOUBTFUL);
    for (int i = 0; i < PAIRS_PER_VARIABLE; i++)
        propose_both_extremes(proposals,
                              candidate_of_two(FEEDBACK_RVMF, v, profile->partners[i].variable,
                                               prior * profile->partners[i].weight));
}

const struct feedback_kind rvmf_kind = {"rvmf", SP_PLAN_EXTREME, propose_rvmf, widen_extreme,
                                        annotate_extreme};
