/* max: one cell, for the greatest or the least value of a variable. */
#include "sp_engine/kinds/proposals.h"

static void propose_max(struct proposals *proposals, uint32_t v) {
    static const double suits[ROLES] = {
        [ROLE_POSITION] = 1, [ROLE_AMOUNT] = 1, [ROLE_MACHINE] = IMPLAUSIBLE};
    propose_both_extremes(proposals,
                          candidate_of_one(FEEDBACK_MAX, v, prior_for_roles(proposals, v, suits)));
}

void widen_extreme(struct proposals *proposals, struct candidate saturated) {
    propose_wider_keys(proposals, saturated, FEEDBACK_RVMF);
}

/* IJON ranks without sign, so a value that can be negative is lifted. */
void annotate_extreme(FILE *out, const struct spelling *spelling) {
    fputs(spelling->plan->minimise ? "IJON_MIN(" : "IJON_MAX(", out);
    if (spelling->plan->variable_count > 1) {
        kind_write_key(out, spelling, 1);
        fputs(", ", out);
    }
    fprintf(out, "%s%s);\n", spelling->names[0],
            spelling->can_be_negative ? " + (1ULL << 63)" : "");
}

const struct feedback_kind max_kind = {"max", SP_PLAN_EXTREME, propose_max, widen_extreme,
                                       annotate_extreme};
