#include "sp_engine/kinds/proposals.h"

#include "sp_base/alloc.h"

struct candidate candidate_of_one(enum kind_number kind, uint32_t variable, double prior) {
    return (struct candidate){
        {.kind = kind_numbered(kind)->plan, .variable_count = 1}, kind, {variable}, prior};
}

struct candidate candidate_of_two(enum kind_number kind, uint32_t a, uint32_t b, double prior) {
    return (struct candidate){
        {.kind = kind_numbered(kind)->plan, .variable_count = 2}, kind, {a, b}, prior};
}

double prior_for_roles(const struct proposals *proposals, uint32_t variable,
                       const double suits[ROLES]) {
    double prior = 0;
    for (int role = 0; role < ROLES; role++)
        prior += suits[role] * proposals->ranking->profiles[variable].roles[role];
    return prior;
}

/* The low bits to leave out of a key so that about `cells` values remain. */
static uint8_t shift_for(const struct proposals *proposals, uint32_t variable, uint32_t cells) {
    const struct verdict *verdict = &proposals->ranking->verdicts[variable];
    /* The low bits of a name or a flag matter as much as the high ones. */
    if (verdict->label == LABEL_ENUM || verdict->label == LABEL_FLAGS ||
        verdict->features.nuniq <= MIN(cells, VALUE_CAP))
        return 0;
    uint64_t range = distance(verdict->features.least, verdict->features.greatest);
    uint8_t shift = 0;
    while (range >> shift > cells && shift + SHIFT_STEP < 64)
        shift += SHIFT_STEP;
    return shift;
}

/* The order of a key's variables means nothing, so it is that of their ids. */
static void order_key(const struct catalog *catalog, struct candidate *candidate) {
    uint32_t *variables = candidate->variables;
    uint8_t *shifts = candidate->plan.shift;
    int first = candidate->plan.kind == SP_PLAN_EXTREME;
    for (int i = first; i < candidate->plan.variable_count; i++)
        for (int j = i + 1; j < candidate->plan.variable_count; j++) {
            if (catalog->variables[variables[i]].id <= catalog->variables[variables[j]].id)
                continue;
            uint32_t variable = variables[i];
            uint8_t shift = shifts[i];
            variables[i] = variables[j];
            shifts[i] = shifts[j];
            variables[j] = variable;
            shifts[j] = shift;
        }
}

/* Fields of one struct are read from the same object. A lone field needs
 * following only if objects have cells of their own. */
static uint8_t object_mask(const struct catalog *catalog, const struct candidate *candidate) {
    unsigned best = 0;
    for (int i = 0; i < candidate->plan.variable_count; i++) {
        const struct variable *field = &catalog->variables[candidate->variables[i]];
        unsigned mask = 0;
        for (int j = 0; field->kind == VARIABLE_FIELD && j < candidate->plan.variable_count; j++)
            mask |=
                (unsigned)(catalog->variables[candidate->variables[j]].scope_id == field->scope_id)
                << j;
        if (__builtin_popcount(mask) > __builtin_popcount(best))
            best = mask;
    }
    return __builtin_popcount(best) > 1 || candidate->plan.key_objects ? best : 0;
}

void propose(struct proposals *proposals, struct candidate candidate) {
    if (!(proposals->kinds >> candidate.kind & 1) || candidate.prior == 0)
        return;
    if (!candidate.plan.depth) {
        order_key(proposals->ranking->catalog, &candidate);
        candidate.plan.object_mask = object_mask(proposals->ranking->catalog, &candidate);
    }
    proposals->candidates =
        grow(proposals->candidates, &proposals->capacity, proposals->count + 1, sizeof candidate);
    proposals->candidates[proposals->count++] = candidate;
}

/* With a few objects of a type, the one that matters must not hide behind the others. */
static void propose_per_object_too(struct proposals *proposals, struct candidate candidate) {
    uint32_t objects = proposals->ranking->verdicts[candidate.variables[0]].features.max_objects;
    bool few = objects > 1 && objects < SP_WATCH_OBJECTS;
    struct candidate apart = candidate;
    apart.plan.key_objects = 1;
    apart.prior *= few ? 1 : DOUBTFUL;
    if (objects > 1)
        propose(proposals, apart);
    candidate.prior *= few ? DOUBTFUL : 1;
    propose(proposals, candidate);
}

void propose_at_all_scales(struct proposals *proposals, struct candidate candidate) {
    struct candidate coarse = candidate;
    bool differs = false;
    for (int i = candidate.plan.kind == SP_PLAN_EXTREME; i < candidate.plan.variable_count; i++) {
        candidate.plan.shift[i] = shift_for(proposals, candidate.variables[i], FINE_CELLS);
        coarse.plan.shift[i] = shift_for(proposals, candidate.variables[i], COARSE_CELLS);
        differs |= coarse.plan.shift[i] != candidate.plan.shift[i];
    }
    if (differs) {
        propose_per_object_too(proposals, coarse);
        candidate.prior *= DOUBTFUL;
    }
    propose_per_object_too(proposals, candidate);
}

/* Progress lies at the end that differs from run to run, or else the way it mostly moves. */
void propose_both_extremes(struct proposals *proposals, struct candidate candidate) {
    uint32_t v = candidate.variables[0];
    const struct traits *traits = &proposals->ranking->profiles[v].traits;
    bool one_end = traits->peak_varies != traits->trough_varies;
    bool falls = one_end ? traits->trough_varies : traits->downward_share > MOSTLY;
    double prior = candidate.prior;
    candidate.plan.is_signed = proposals->ranking->catalog->variables[v].is_signed;
    for (int minimise = 0; minimise < 2; minimise++) {
        candidate.plan.minimise = minimise;
        candidate.prior = prior * (minimise == falls ? 1 : one_end ? UNLIKELY : DOUBTFUL);
        propose_at_all_scales(proposals, candidate);
    }
}

static void propose_finer(struct proposals *proposals, struct candidate finer) {
    bool differs = false;
    for (int i = 0; i < finer.plan.variable_count; i++) {
        differs |= finer.plan.shift[i] != 0;
        finer.plan.shift[i] -= MIN(finer.plan.shift[i], SHIFT_STEP);
    }
    finer.prior *= DOUBTFUL;
    if (differs)
        propose(proposals, finer);
}

static void offer_joins(struct pick *joins, const struct candidate *saturated,
                        const struct pick *picks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bool member = false;
        for (int j = 0; j < saturated->plan.variable_count; j++)
            member |= saturated->variables[j] == picks[i].variable;
        if (!member)
            shortlist_offer(joins, JOINS_PER_WIDENING, picks[i].variable, picks[i].weight);
    }
}

void propose_wider_keys(struct proposals *proposals, struct candidate saturated,
                        enum kind_number joined) {
    propose_finer(proposals, saturated);
    if (saturated.plan.variable_count == SP_CELL_DIMENSIONS)
        return;
    const struct ranking *ranking = proposals->ranking;
    struct pick joins[JOINS_PER_WIDENING] = {0};
    for (int i = 0; i < saturated.plan.variable_count; i++)
        offer_joins(joins, &saturated, ranking->profiles[saturated.variables[i]].partners,
                    PARTNERS_KEPT);
    offer_joins(joins, &saturated, ranking->contexts, CONTEXTS_KEPT);
    for (int i = 0; i < JOINS_PER_WIDENING && joins[i].weight > 0; i++) {
        struct candidate join = saturated;
        int added = join.plan.variable_count++;
        join.kind = joined;
        join.variables[added] = joins[i].variable;
        join.plan.shift[added] = shift_for(proposals, joins[i].variable, COARSE_CELLS);
        join.prior *= DOUBTFUL * joins[i].weight;
        propose(proposals, join);
    }
}
