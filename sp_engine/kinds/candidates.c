#include "sp_engine/kinds/candidates.h"

#include "sp_base/alloc.h"
#include "sp_engine/kinds/baselines.h"

struct candidates {
    struct proposals proposals;
    /* A baseline makes all of its candidates at once, and they are sorted by their first
     * variable. NULL under our own rules. */
    struct candidate_list *fixed;
};

static int by_first_variable(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    return a->variables[0] != b->variables[0] ? ORDER(a->variables[0], b->variables[0])
                                              : ORDER(b->prior, a->prior);
}

static void index_fixed(struct candidates *candidates) {
    const struct proposals *all = &candidates->proposals;
    candidates->fixed = xcalloc(all->ranking->catalog->variable_count, sizeof *candidates->fixed);
    if (all->count)
        qsort(all->candidates, all->count, sizeof *all->candidates, by_first_variable);
    for (size_t i = all->count; i-- > 0;) {
        struct candidate_list *list = &candidates->fixed[all->candidates[i].variables[0]];
        *list = (struct candidate_list){&all->candidates[i], list->count + 1};
    }
}

struct candidates *candidates_new(const struct ranking *ranking,
                                  const struct candidates_request *request) {
    struct candidates *candidates = xcalloc(1, sizeof *candidates);
    candidates->proposals = (struct proposals){.ranking = ranking, .kinds = request->kinds};
    if (request->random)
        propose_at_random(&candidates->proposals, request->seed);
    else if (request->rules == RULES_PAPER)
        propose_as_published(&candidates->proposals);
    else
        return candidates;
    index_fixed(candidates);
    return candidates;
}

void candidates_free(struct candidates *candidates) {
    if (!candidates)
        return;
    free(candidates->proposals.candidates);
    free(candidates->fixed);
    free(candidates);
}

const struct ranking *candidates_ranking(const struct candidates *candidates) {
    return candidates->proposals.ranking;
}

double candidates_score(const struct candidates *candidates, uint32_t variable) {
    if (!candidates->fixed)
        return candidates->proposals.ranking->profiles[variable].score;
    return candidates->fixed[variable].count ? candidates->fixed[variable].items[0].prior : 0;
}

struct candidate_list candidates_of(struct candidates *candidates, uint32_t variable) {
    struct proposals *proposals = &candidates->proposals;
    if (candidates->fixed)
        return candidates->fixed[variable];
    proposals->count = 0;
    for (int kind = 0; kind < FEEDBACK_KINDS && candidates_score(candidates, variable) > 0; kind++)
        kind_numbered(kind)->propose(proposals, variable);
    return (struct candidate_list){proposals->candidates, proposals->count};
}

struct candidate_list candidates_wider(struct candidates *candidates, struct candidate saturated,
                                       size_t cell_count) {
    struct proposals *proposals = &candidates->proposals;
    /* A single cell of a set or a history means that the variables never moved. */
    size_t least_cells = saturated.plan.kind == SP_PLAN_EXTREME ? 1 : 2;
    if (candidates->fixed || cell_count < least_cells || cell_count > WIDENING_CELLS)
        return (struct candidate_list){0};
    proposals->count = 0;
    /* The more cells it has already, the less likely it is that even more are what was missing. */
    saturated.prior /= 1 + (double)cell_count / FINE_CELLS;
    kind_numbered(saturated.kind)->widen(proposals, saturated);
    return (struct candidate_list){proposals->candidates, proposals->count};
}
