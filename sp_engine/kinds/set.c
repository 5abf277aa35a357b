/* set: a cell for each value of a variable, or of the variables that it was joined with. */
#include "sp_engine/kinds/proposals.h"

static void propose_set(struct proposals *proposals, uint32_t v) {
    static const double suits[ROLES] = {
        [ROLE_MACHINE] = 1, [ROLE_POSITION] = DOUBTFUL, [ROLE_AMOUNT] = UNLIKELY};
    propose_at_all_scales(proposals,
                          candidate_of_one(FEEDBACK_SET, v, prior_for_roles(proposals, v, suits)));
}

void widen_tuple(struct proposals *proposals, struct candidate saturated) {
    propose_wider_keys(proposals, saturated, FEEDBACK_SET);
}

void annotate_tuple(FILE *out, const struct spelling *spelling) {
    fputs("IJON_SET(", out);
    kind_write_key(out, spelling, 0);
    fputs(");\n", out);
}

const struct feedback_kind set_kind = {"set", SP_PLAN_TUPLE, propose_set, widen_tuple,
                                       annotate_tuple};
