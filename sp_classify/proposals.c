#include "sp_classify/proposals.h"

#include <math.h>
#include <string.h>

#include "sp_base/alloc.h"

#define LEAST_PRIOR 1e-4

/* The order of a key's variables means nothing, so it is that of their ids. */
static void order_key(const struct catalog *catalog, struct candidate *candidate) {
    uint32_t *variables = candidate->variables;
    uint8_t *shifts = candidate->plan.shift;
    int first = candidate->plan.kind != SP_PLAN_TUPLE;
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
    if (!(proposals->kinds >> candidate.kind & 1))
        return;
    if (candidate.kind != FEEDBACK_PERM) {
        order_key(proposals->survey->catalog, &candidate);
        candidate.plan.object_mask = object_mask(proposals->survey->catalog, &candidate);
    }
    candidate.prior = fmin(1, fmax(LEAST_PRIOR, candidate.prior));
    proposals->candidates =
        grow(proposals->candidates, &proposals->capacity, proposals->count + 1, sizeof candidate);
    proposals->candidates[proposals->count++] = candidate;
}

static int by_content(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    int order = memcmp(a->variables, b->variables, sizeof a->variables);
    return order ? order : memcmp(&a->plan, &b->plan, sizeof a->plan);
}

static int by_prior(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    return a->prior != b->prior ? ORDER(b->prior, a->prior) : by_content(a, b);
}

void proposals_finish(struct proposals *proposals) {
    struct candidate *candidates = proposals->candidates;
    if (!proposals->count)
        return;
    qsort(candidates, proposals->count, sizeof *candidates, by_content);
    size_t kept = 1;
    for (size_t i = 1; i < proposals->count; i++) {
        if (by_content(&candidates[kept - 1], &candidates[i]) != 0)
            candidates[kept++] = candidates[i];
        else if (candidates[i].prior > candidates[kept - 1].prior)
            candidates[kept - 1] = candidates[i];
    }
    proposals->count = kept;
    qsort(candidates, kept, sizeof *candidates, by_prior);
}
