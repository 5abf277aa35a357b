/* rvcf: a cell for each pair of values of two related variables, such as a row and a column. */
#include "sp_engine/kinds/proposals.h"

static void propose_rvcf(struct proposals *proposals, uint32_t v) {
    static const double suits[ROLES] = {[ROLE_POSITION] = 1, [ROLE_MACHINE] = UNLIKELY};
    const struct profile *profile = &proposals->ranking->profiles[v];
    /* Where a variable only ever advances, its farthest point says more than every point. */
    double prior =
        prior_for_roles(proposals, v, suits) * (only_advances(proposals, v) ? UNLIKELY : 1);
    for (int i = 0; i < PAIRS_PER_VARIABLE; i++)
        propose_at_all_scales(proposals,
                              candidate_of_two(FEEDBACK_RVCF, v, profile->partners[i].variable,
                                               prior * profile->partners[i].weight));
}

const struct feedback_kind rvcf_kind = {"rvcf", SP_PLAN_TUPLE, propose_rvcf, widen_tuple,
                                        annotate_tuple};
