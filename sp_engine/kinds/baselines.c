#include <math.h>

#include "sp_base/alloc.h"
#include "sp_engine/kinds/baselines.h"

#define RANDOM_CANDIDATES 16 /* In each epoch of the random control. */

#define PUBLISHED_DEPTH 4
#define GROUP_REACH 16 /* Every pair of a group, unless that would not be linear. */

static bool passes_filter(const struct verdict *verdict) {
    switch (verdict->label) {
    case LABEL_ENUM:
        return verdict->features.nuniq >= 5;
    case LABEL_DYNAMIC_COUNTER:
        return verdict->features.seglen > 4;
    case LABEL_SIZE_CORRELATED:
        return verdict->features.nuniq >= 10;
    default:
        return false;
    }
}

struct keyed {
    uint64_t key;
    uint32_t variable;
};

static int by_key(const void *left, const void *right) {
    const struct keyed *a = left, *b = right;
    return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a->variable, b->variable);
}

static uint64_t hash_features(const struct features *f) {
    const double all[] = {f->traces, f->nuniq, f->nmod, f->tmisc, f->mvisc,
                          f->mvv,    f->avscr, f->c,    f->lsp,   f->seglen};
    uint64_t hash = 0;
    for (size_t i = 0; i < ARRAY_LEN(all); i++) {
        int exponent;
        double fraction = frexp(all[i], &exponent);
        hash = sp_mix(sp_mix(hash + exponent) + llround(fraction * 1e9));
    }
    return hash;
}

static struct candidate published_history(uint32_t variable) {
    struct candidate candidate = candidate_of_one(FEEDBACK_PERM, variable, 1);
    candidate.plan.depth = PUBLISHED_DEPTH;
    return candidate;
}

/* Of variables with equal features, only the first is used. */
static void propose_single(struct proposals *proposals, struct keyed *chosen) {
    const struct ranking *ranking = proposals->ranking;
    size_t count = 0;
    for (uint32_t v = 0; v < ranking->catalog->variable_count; v++)
        if (ranking->profiles[v].usable && passes_filter(&ranking->verdicts[v]))
            chosen[count++] = (struct keyed){hash_features(&ranking->verdicts[v].features), v};
    qsort(chosen, count, sizeof *chosen, by_key);
    for (size_t i = 0; i < count; i++) {
        uint32_t v = chosen[i].variable;
        if (i == 0 || chosen[i].key != chosen[i - 1].key)
            propose(proposals, ranking->verdicts[v].label == LABEL_ENUM
                                   ? published_history(v)
                                   : candidate_of_one(FEEDBACK_MAX, v, 1));
    }
}

struct groups {
    const struct ranking *ranking;
    uint32_t *parents;
};

static uint32_t group_of(uint32_t *parents, uint32_t v) {
    while (parents[v] != v)
        v = parents[v] = parents[parents[v]];
    return v;
}

static bool may_pair(const struct ranking *ranking, uint32_t v) {
    enum label label = ranking->verdicts[v].label;
    return ranking->profiles[v].usable && label != LABEL_CONSTANT && label != LABEL_BOOLEAN;
}

static void group_if_stored_alike(void *context, uint32_t a, uint32_t b) {
    struct groups *groups = context;
    if (are_stored_alike(groups->ranking, a, b)) {
        uint32_t first = group_of(groups->parents, a), second = group_of(groups->parents, b);
        groups->parents[first] = second;
    }
}

static void propose_related(struct proposals *proposals, struct keyed *members) {
    uint32_t count = proposals->ranking->catalog->variable_count;
    struct groups groups = {proposals->ranking, xcalloc(count, sizeof(uint32_t))};
    for (uint32_t v = 0; v < count; v++)
        groups.parents[v] = v;
    visit_nearby_stores(proposals->ranking, may_pair, group_if_stored_alike, &groups);
    for (uint32_t v = 0; v < count; v++)
        members[v] = (struct keyed){group_of(groups.parents, v), v};
    free(groups.parents);
    qsort(members, count, sizeof *members, by_key);
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1;
             j < count && j <= i + GROUP_REACH && members[j].key == members[i].key; j++) {
            uint32_t a = members[i].variable, b = members[j].variable;
            propose(proposals, candidate_of_two(FEEDBACK_RVCF, a, b, 1));
            propose(proposals, candidate_of_two(FEEDBACK_RVMF, a, b, 1));
            propose(proposals, candidate_of_two(FEEDBACK_RVMF, b, a, 1));
        }
}

void propose_as_published(struct proposals *proposals) {
    struct keyed *scratch = xcalloc(proposals->ranking->catalog->variable_count, sizeof *scratch);
    propose_single(proposals, scratch);
    propose_related(proposals, scratch);
    free(scratch);
}

static uint64_t draw(uint64_t *state, uint64_t bound) {
    return sp_mix(*state += 0x9e3779b97f4a7c15U) % bound;
}

void propose_at_random(struct proposals *proposals, uint64_t seed) {
    const struct ranking *ranking = proposals->ranking;
    uint32_t *usable = xcalloc(ranking->catalog->variable_count, sizeof *usable), count = 0;
    for (uint32_t v = 0; v < ranking->catalog->variable_count; v++)
        if (ranking->profiles[v].usable)
            usable[count++] = v;
    for (int i = 0; count && i < RANDOM_CANDIDATES; i++) {
        uint32_t a = usable[draw(&seed, count)];
        uint32_t b = usable[draw(&seed, count)];
        const struct candidate choices[] = {
            published_history(a),
            candidate_of_one(FEEDBACK_MAX, a, 1),
            candidate_of_one(FEEDBACK_SET, a, 1),
            candidate_of_two(FEEDBACK_RVMF, a, b, 1),
            candidate_of_two(FEEDBACK_RVCF, a, b, 1),
        };
        struct candidate choice = choices[draw(&seed, ARRAY_LEN(choices) - (a == b ? 2 : 0))];
        choice.prior = (double)(1 + draw(&seed, 100)) / 100;
        propose(proposals, choice);
    }
    free(usable);
}
