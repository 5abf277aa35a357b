/* perm: a cell for each history of a variable's last few values. With a status as its second
 * variable, only the steps that succeeded count. */
#include "sp_engine/kinds/proposals.h"

#include <inttypes.h>
#include <math.h>

static void propose_two_depths(struct proposals *proposals, struct candidate candidate) {
    candidate.plan.depth = HISTORY_STEP;
    propose(proposals, candidate);
    candidate.plan.depth += HISTORY_STEP;
    propose(proposals, candidate);
}

static void propose_perm(struct proposals *proposals, uint32_t v) {
    static const double suits[ROLES] = {[ROLE_MACHINE] = 1, [ROLE_COMMAND] = UNLIKELY};
    const struct profile *profile = &proposals->ranking->profiles[v];
    double values = proposals->ranking->verdicts[v].features.nuniq;
    struct candidate plain = candidate_of_one(
        FEEDBACK_PERM, v, prior_for_roles(proposals, v, suits) * fmin(1, FEW_VALUES / values));
    plain.plan.collapse_repeats = true;
    propose_two_depths(proposals, plain);

    /* A state that stays put has taken no step, but a command sent twice has. */
    plain.plan.collapse_repeats = false;
    plain.prior *= profile->traits.self_updating ? UNLIKELY : DOUBTFUL;
    if (profile->traits.repeat_share > 0)
        propose_two_depths(proposals, plain);

    for (int i = 0; i < STATUSES_PER_COMMAND && profile->statuses[i].weight > 0; i++) {
        const struct status_of_command *status = &profile->statuses[i];
        struct candidate accepted = candidate_of_two(FEEDBACK_PERM, v, status->variable,
                                                     profile->roles[ROLE_COMMAND] * status->weight /
                                                         profile->statuses[0].weight);
        accepted.plan.kind = SP_PLAN_ACCEPTED;
        accepted.plan.accepted = status->success;
        propose_two_depths(proposals, accepted);
    }
}

static void widen_perm(struct proposals *proposals, struct candidate deeper) {
    deeper.plan.depth += HISTORY_STEP;
    if (deeper.plan.depth <= SP_HISTORY_LIMIT)
        propose(proposals, deeper);
}

static void annotate_perm(FILE *out, const struct spelling *spelling) {
    const struct sp_plan *plan = spelling->plan;
    const char *name = spelling->names[0];
    fprintf(out, "// Declare `long history[%d]`, and clear it before each input.\n", plan->depth);
    if (plan->variable_count > 1)
        fprintf(out, "if (%s == %" PRId64 ") ", spelling->names[1], plan->accepted);
    else if (plan->collapse_repeats)
        fprintf(out, "if (history[0] != (long)%s) ", name);
    fprintf(out,
            "{\n    memmove(history + 1, history, sizeof history - sizeof *history);\n"
            "    history[0] = (long)%s;\n"
            "    IJON_SET(ijon_hashmem(0, history, sizeof history));\n}\n",
            name);
}

const struct feedback_kind perm_kind = {"perm", SP_PLAN_HISTORY, propose_perm, widen_perm,
                                        annotate_perm};
