/* proposals.h: a list of candidates under construction, and what the kinds share in filling it. */
#ifndef SP_ENGINE_KINDS_PROPOSALS_H
#define SP_ENGINE_KINDS_PROPOSALS_H

#include "sp_classify/rank.h"
#include "sp_engine/kinds/kinds.h"

struct proposals {
    const struct ranking *ranking;
    unsigned kinds; /* A bit for each; others are dropped. */
    struct candidate *candidates;
    size_t count, capacity;
};

struct candidate candidate_of_one(enum kind_number kind, uint32_t variable, double prior);
struct candidate candidate_of_two(enum kind_number kind, uint32_t a, uint32_t b, double prior);

/* A variable's score, with each role counted by how well a kind suits it, from 0 to 1. */
double prior_for_roles(const struct proposals *proposals, uint32_t variable,
                       const double suits[ROLES]);

/* Adds a candidate in its one canonical form, so that equal feedbacks have equal bytes. One whose
 * prior is 0 is dropped. */
void propose(struct proposals *proposals, struct candidate candidate);

/* Also with a coarser key if its range is wide, and with cells for each object if it has
 * several. */
void propose_at_all_scales(struct proposals *proposals, struct candidate candidate);

/* The same, for the greatest and for the least value of the first variable. */
void propose_both_extremes(struct proposals *proposals, struct candidate candidate);

/* Widens a key: with finer parts, or as a candidate of kind `joined` with one variable more. */
void propose_wider_keys(struct proposals *proposals, struct candidate saturated,
                        enum kind_number joined);

/* Whether the variable moves one way only, as a distance does. */
static inline bool only_advances(const struct proposals *proposals, uint32_t variable) {
    return proposals->ranking->verdicts[variable].label == LABEL_DYNAMIC_COUNTER;
}

/* In set.c and max.c, for all kinds with such plans. */
void widen_tuple(struct proposals *proposals, struct candidate saturated);
void annotate_tuple(FILE *out, const struct spelling *spelling);
void widen_extreme(struct proposals *proposals, struct candidate saturated);
void annotate_extreme(FILE *out, const struct spelling *spelling);

#endif
