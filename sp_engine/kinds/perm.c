/* perm: a cell for each history of a variable's last few values. With a status as its second
 * variable, only the steps that succeeded count. Several state machines may share a history. */
#include "sp_engine/kinds/proposals.h"

#include <inttypes.h>
#include <math.h>

static void propose_two_depths(struct proposals *proposals, struct candidate candidate) {
    candidate.plan.depth = HISTORY_STEP;
    propose(proposals, candidate);
    candidate.plan.depth += HISTORY_STEP;
    propose(proposals, candidate);
}

/* Bugs lie where machines meet: a stream's state changes while its connection is closing. */
static void propose_shared_history(struct proposals *proposals, uint32_t v) {
    const struct pick *machines = proposals->ranking->machines;
    struct candidate shared = candidate_of_one(FEEDBACK_PERM, v, 0);
    shared.plan.collapse_repeats = true;
    for (int i = 1; i < SP_CELL_DIMENSIONS && v == machines[0].variable && machines[i].weight > 0;
         i++) {
        shared.variables[shared.plan.variable_count++] = machines[i].variable;
        shared.prior =
            machines[0].weight * sqrt(sqrt((double)machines[i].weight / machines[0].weight));
        propose_two_depths(proposals, shared);
    }
}

static void propose_perm(struct proposals *proposals, uint32_t v) {
    static const double suits[ROLES] = {[ROLE_MACHINE] = 1, [ROLE_COMMAND] = UNLIKELY};
    const struct profile *profile = &proposals->ranking->profiles[v];
    double values = proposals->ranking->verdicts[v].features.nuniq;
    struct candidate plain = candidate_of_one(
        FEEDBACK_PERM, v, prior_for_roles(proposals, v, suits) * fmin(1, FEW_VALUES / values));
    plain.plan.collapse_repeats = true;
    propose_two_depths(proposals, plain);
    propose_shared_history(proposals, v);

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
    for (int i = 1; plan->kind == SP_PLAN_HISTORY && i < plan->variable_count; i++)
        fprintf(out, "// Do the same with `%s + (%dL << 32)`, in the same array.\n",
                spelling->names[i], i);
    if (plan->kind == SP_PLAN_ACCEPTED)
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
