/* Our ranking. A variable's promise says how likely it is to be state; its
 * label says which feedback would suit it. Neither excludes anything. */
#include <math.h>

#include "sp_base/alloc.h"
#include "sp_classify/proposals.h"

#define HISTORY_VALUE_LIMIT 128
#define FEW_VALUES 12
#define PAIRS_PER_VARIABLE 3
#define LEAST_PAIR_PRIOR 0.004
#define SHIFT_STEP 4    /* Coarse, so that a plan survives the growth of a range. */
#define FINE_CELLS 1024 /* Per dimension of a key, as is the next. */
#define COARSE_CELLS 48
#define WIDENING_LIMIT 6000 /* Cells beyond which a wider feedback would not fit a pool. */
#define JOINS_PER_WIDENING 8

static const struct fit {
    double set, extreme, history;
    double coordinate; /* As one of a pair. */
} fits[LABEL_COUNT] = {
    [LABEL_CONSTANT] = {1, 0.5, 0.2, 0.7},     [LABEL_BOOLEAN] = {0.3, 0.05, 1, 0.3},
    [LABEL_STATIC_COUNTER] = {1, 1, 0.1, 0.1}, [LABEL_DYNAMIC_COUNTER] = {0.4, 1, 0.02, 0.9},
    [LABEL_ENUM] = {1, 0.15, 0.8, 0.4},        [LABEL_SIZE_CORRELATED] = {0.5, 1, 0.3, 0.3},
    [LABEL_UNKNOWN] = {1, 0.7, 0.6, 0.6},      [LABEL_FLAGS] = {1, 0.15, 0.1, 0.4},
    [LABEL_WALKER] = {0.6, 1, 0.04, 1},        [LABEL_DATA] = {1, 0.7, 0.1, 0.2},
};

static const struct fit *fit_of(const struct survey *survey, uint32_t v) {
    return &fits[survey->verdicts[v].label];
}

/* The low bits to leave out so that about `cells` remain. Names and flags have none to spare. */
static uint8_t shift_for(const struct survey *survey, uint32_t v, uint32_t cells) {
    const struct verdict *verdict = &survey->verdicts[v];
    if (verdict->label == LABEL_ENUM || verdict->label == LABEL_FLAGS ||
        verdict->features.nuniq <= MIN(cells, VALUE_CAP))
        return 0;
    uint64_t range = distance(verdict->features.least, verdict->features.greatest);
    uint8_t shift = 0;
    while (range >> shift > cells && shift + SHIFT_STEP < 64)
        shift += SHIFT_STEP;
    return shift;
}

/* With a few objects of a type, the one that matters must not hide behind the others. */
static void propose_per_object_too(struct proposals *proposals, struct candidate candidate) {
    uint32_t objects = proposals->survey->verdicts[candidate.variables[0]].features.max_objects;
    if (objects > 1) {
        struct candidate apart = candidate;
        apart.plan.key_objects = 1;
        apart.prior *= objects < OBJECT_CAP ? 1 : 0.4;
        propose(proposals, apart);
        candidate.prior *= 0.7;
    }
    propose(proposals, candidate);
}

/* Proposes it as given, and with a coarser key if that is another. */
static void propose_at_both_scales(struct proposals *proposals, struct candidate candidate) {
    struct candidate coarse = candidate;
    bool differs = false;
    for (int i = candidate.plan.kind == SP_PLAN_EXTREME; i < candidate.plan.variable_count; i++) {
        coarse.plan.shift[i] = shift_for(proposals->survey, candidate.variables[i], COARSE_CELLS);
        differs |= coarse.plan.shift[i] != candidate.plan.shift[i];
    }
    if (differs) {
        propose_per_object_too(proposals, coarse);
        candidate.prior *= 0.6;
    }
    propose_per_object_too(proposals, candidate);
}

/* Progress lies at the end that differs from run to run, or else the way it mostly moves. */
static void propose_both_directions(struct proposals *proposals, struct candidate candidate) {
    uint32_t v = candidate.variables[0];
    const struct traits *traits = &proposals->survey->profiles[v].traits;
    bool falls = traits->peak_varies != traits->trough_varies ? traits->trough_varies
                                                              : traits->downward_share > 0.7;
    double against = traits->peak_varies && traits->trough_varies ? 0.3 : 0.05;
    double prior = candidate.prior;
    candidate.plan.is_signed = proposals->survey->catalog->variables[v].is_signed;
    for (int minimise = 0; minimise < 2; minimise++) {
        candidate.plan.minimise = minimise;
        candidate.prior = prior * (minimise == falls ? 1 : against);
        propose_at_both_scales(proposals, candidate);
    }
}

static void propose_histories(struct proposals *proposals, struct candidate candidate) {
    const struct traits *traits = &proposals->survey->profiles[candidate.variables[0]].traits;
    /* A state that stays put has taken no step, but a command sent twice has. */
    bool holds = traits->self_updating || traits->repeat_share > 0.5;
    bool is_command = candidate.plan.kind == SP_PLAN_ACCEPTED;
    double prior = candidate.prior;
    for (int collapse = is_command ? 0 : 1; collapse >= 0; collapse--) {
        if (!is_command && !collapse && traits->repeat_share == 0)
            break;
        candidate.plan.collapse_repeats = collapse;
        for (int depth = 2; depth <= 4; depth += 2) {
            candidate.plan.depth = depth;
            candidate.prior =
                prior * (depth == 2 ? 1 : 0.7) * (!collapse && holds && !is_command ? 0.15 : 1);
            propose(proposals, candidate);
        }
    }
}

static void propose_alone(struct proposals *proposals, uint32_t v) {
    const struct features *features = &proposals->survey->verdicts[v].features;
    const struct fit *fit = fit_of(proposals->survey, v);
    double promise = proposals->survey->profiles[v].promise;
    propose_at_both_scales(proposals,
                           candidate_of_one(FEEDBACK_SET, SP_PLAN_TUPLE, v, promise * fit->set));
    propose_both_directions(
        proposals, candidate_of_one(FEEDBACK_MAX, SP_PLAN_EXTREME, v, promise * fit->extreme));
    /* The more values there are, the fewer of their orders can ever be tried. */
    double tractable = fmin(1, FEW_VALUES / (double)features->nuniq);
    if (features->nuniq > 1 && features->nuniq <= HISTORY_VALUE_LIMIT)
        propose_histories(proposals,
                          candidate_of_one(FEEDBACK_PERM, SP_PLAN_HISTORY, v,
                                           promise * fit->history * tractable * tractable / 2));
}

/* Declared alike and behaving alike, they are likely to be parts of one state. */
static bool are_twins(const struct survey *survey, uint32_t a, uint32_t b) {
    const struct variable *first = &survey->catalog->variables[a],
                          *second = &survey->catalog->variables[b];
    return first->scope_id == second->scope_id && first->bits == second->bits &&
           first->site_count == second->site_count && first->site_count > 1 &&
           survey->verdicts[a].label == survey->verdicts[b].label;
}

static void propose_pair(struct proposals *proposals, uint32_t a, struct pick neighbour) {
    const struct survey *survey = proposals->survey;
    uint32_t b = neighbour.variable;
    double fit = fit_of(survey, a)->coordinate * fit_of(survey, b)->coordinate;
    if (are_twins(survey, a, b))
        fit = sqrt(sqrt(fit));
    double prior = sqrt(survey->profiles[a].promise) * neighbour.weight * fit;
    if (prior < LEAST_PAIR_PRIOR)
        return;
    /* Where one of them only ever advances, the farthest point says more than every point. */
    bool advances = survey->verdicts[a].label == LABEL_DYNAMIC_COUNTER ||
                    survey->verdicts[b].label == LABEL_DYNAMIC_COUNTER;
    struct candidate both =
        candidate_of_two(FEEDBACK_RVCF, SP_PLAN_TUPLE, a, b, prior * (advances ? 0.6 : 1.2));
    both.plan.shift[0] = shift_for(survey, a, FINE_CELLS);
    both.plan.shift[1] = shift_for(survey, b, FINE_CELLS);
    propose_at_both_scales(proposals, both);
    for (int swap = 0; swap < 2; swap++) {
        uint32_t value = swap ? b : a, key = swap ? a : b;
        bool leads = survey->verdicts[value].label == LABEL_DYNAMIC_COUNTER;
        struct candidate best =
            candidate_of_two(FEEDBACK_RVMF, SP_PLAN_EXTREME, value, key,
                             prior * (leads ? 1.2 : 0.4 * fit_of(survey, value)->extreme));
        best.plan.shift[1] = shift_for(survey, key, FINE_CELLS);
        propose_both_directions(proposals, best);
    }
}

static void propose_accepted(struct proposals *proposals) {
    struct outcome *outcomes;
    size_t count = survey_outcomes(proposals->survey, &outcomes);
    for (size_t i = 0; i < count; i++) {
        struct candidate candidate =
            candidate_of_two(FEEDBACK_PERM, SP_PLAN_ACCEPTED, outcomes[i].command,
                             outcomes[i].status, 2 * outcomes[i].weight);
        candidate.plan.accepted = outcomes[i].accepted;
        propose_histories(proposals, candidate);
    }
    free(outcomes);
}

void propose_by_evidence(struct proposals *proposals) {
    const struct survey *survey = proposals->survey;
    for (uint32_t v = 0; v < survey->catalog->variable_count; v++) {
        const struct profile *profile = &survey->profiles[v];
        if (profile->promise == 0)
            continue;
        propose_alone(proposals, v);
        for (int i = 0; i < PAIRS_PER_VARIABLE && profile->neighbours[i].weight > 0; i++)
            propose_pair(proposals, v, profile->neighbours[i]);
    }
    if (proposals->kinds >> FEEDBACK_PERM & 1)
        propose_accepted(proposals);
}

static void propose_deeper(struct proposals *proposals, struct candidate deeper,
                           size_t cell_count) {
    deeper.plan.depth += deeper.plan.depth < 8 ? 2 : 4;
    deeper.prior *= 1 / (1 + (double)cell_count / FINE_CELLS);
    if (deeper.plan.depth <= SP_HISTORY_LIMIT)
        propose(proposals, deeper);
}

static void propose_finer(struct proposals *proposals, struct candidate finer) {
    bool differs = false;
    for (int i = 0; i < finer.plan.variable_count; i++) {
        differs |= finer.plan.shift[i] != 0;
        finer.plan.shift[i] -= MIN(finer.plan.shift[i], SHIFT_STEP);
    }
    finer.prior *= 0.7;
    if (differs)
        propose(proposals, finer);
}

static void offer_partners(struct pick *partners, const struct candidate *saturated,
                           const struct pick *picks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bool member = false;
        for (int j = 0; j < saturated->plan.variable_count; j++)
            member |= saturated->variables[j] == picks[i].variable;
        if (!member)
            shortlist_offer(partners, JOINS_PER_WIDENING, picks[i].variable, picks[i].weight);
    }
}

static void propose_joins(struct proposals *proposals, const struct candidate *saturated) {
    const struct survey *survey = proposals->survey;
    struct pick partners[JOINS_PER_WIDENING] = {0};
    for (int i = 0; i < saturated->plan.variable_count; i++)
        offer_partners(partners, saturated, survey->profiles[saturated->variables[i]].neighbours,
                       NEIGHBOUR_CAP);
    offer_partners(partners, saturated, survey->contexts, SHORTLIST_CAP);
    for (int i = 0; i < JOINS_PER_WIDENING && partners[i].weight > 0; i++) {
        struct candidate join = *saturated;
        int added = join.plan.variable_count++;
        join.kind = join.plan.kind == SP_PLAN_EXTREME ? FEEDBACK_RVMF : FEEDBACK_SET;
        join.variables[added] = partners[i].variable;
        join.plan.shift[added] = shift_for(survey, partners[i].variable, COARSE_CELLS);
        join.prior *= partners[i].weight;
        propose(proposals, join);
    }
}

void propose_wider(struct proposals *proposals, const struct candidate *saturated,
                   size_t cell_count) {
    /* One cell of a set or history means that the variables never moved. */
    if (cell_count > WIDENING_LIMIT ||
        cell_count < (saturated->plan.kind == SP_PLAN_EXTREME ? 1 : 2))
        return;
    if (saturated->kind == FEEDBACK_PERM) {
        propose_deeper(proposals, *saturated, cell_count);
        return;
    }
    propose_finer(proposals, *saturated);
    if (saturated->plan.variable_count < SP_CELL_DIMENSIONS)
        propose_joins(proposals, saturated);
}
