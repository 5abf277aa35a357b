/* state: a cell for each edge in each state, which asks for every message in every state. It is
 * IJON_STATE, with the inputs in a bounded pool instead of the queue. */
#include "sp_engine/kinds/proposals.h"

static void propose_state(struct proposals *proposals, uint32_t v) {
    static const double suits[ROLES] = {[ROLE_MACHINE] = 1, [ROLE_COMMAND] = DOUBTFUL};
    propose(proposals, candidate_of_one(FEEDBACK_STATE, v, prior_for_roles(proposals, v, suits)));
}

static void widen_state(struct proposals *proposals, struct candidate saturated) {
    propose_wider_keys(proposals, saturated, FEEDBACK_STATE);
}

static void annotate_state(FILE *out, const struct spelling *spelling) {
    fputs(
        "// IJON_STATE mixes in by xor. Declare `unsigned last`, and clear it before each input.\n"
        "IJON_STATE(last);\nIJON_STATE(last = ",
        out);
    kind_write_key(out, spelling, 0);
    fputs(");\n", out);
}

const struct feedback_kind state_kind = {"state", SP_PLAN_EDGES, propose_state, widen_state,
                                         annotate_state};
