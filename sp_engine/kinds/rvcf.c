/* rvcf: a cell for each pair of values of two related variables, such as a row and a column. */
#include "sp_engine/kinds/proposals.h"

#include <math.h>

/* Where a variable only ever advances, its farthest point says more than every point. */
static double prior_as_coordinate(const struct proposals *proposals, uint32_t v) {
    static const double suits[ROLES] = {[ROLE_POSITION] = 1, [ROLE_MACHINE] = UNLIKELY};
    return prior_for_roles(proposals, v, suits) * (only_advances(proposals, v) ? UNLIKELY : 1);
}

/* A pair serves both of its variables, so equal partners double its prior. */
static void propose_rvcf(struct proposals *proposals, uint32_t v) {
    const struct pick *partners = proposals->ranking->profiles[v].partners;
    double own = prior_as_coordinate(proposals, v);
    for (int i = 0; i < PAIRS_PER_VARIABLE; i++) {
        double prior = own + fmin(own, prior_as_coordinate(proposals, partners[i].variable));
        propose_at_all_scales(proposals, candidate_of_two(FEEDBACK_RVCF, v, partners[i].variable,
                                                          prior * partners[i].weight));
    }
}

const struct feedback_kind rvcf_kind = {"rvcf", SP_PLAN_TUPLE, propose_rvcf, widen_tuple,
                                        annotate_tuple};
