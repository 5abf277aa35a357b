/* rank.h: which feedbacks are worth trying, and how likely each is to pay. */
#ifndef SP_CLASSIFY_RANK_H
#define SP_CLASSIFY_RANK_H

#include "sp_abi/plan.h"
#include "sp_classify/classify.h"

enum feedback_kind {
    FEEDBACK_PERM, /* SP_PLAN_HISTORY or SP_PLAN_ACCEPTED */
    FEEDBACK_MAX,  /* SP_PLAN_EXTREME of one variable */
    FEEDBACK_RVMF, /* SP_PLAN_EXTREME for each value of others */
    FEEDBACK_RVCF, /* SP_PLAN_TUPLE of two related variables */
    FEEDBACK_SET,  /* SP_PLAN_TUPLE of one variable, or of a join */
    FEEDBACK_KINDS
};
#define ALL_FEEDBACK_KINDS ((1U << FEEDBACK_KINDS) - 1)

/* "perm" and so on. */
const char *feedback_kind_name(enum feedback_kind kind);

struct candidate {
    struct sp_plan plan; /* Unused fields are zero. */
    enum feedback_kind kind;
    uint32_t variables[SP_CELL_DIMENSIONS]; /* Indices in the catalog. */
    double prior;                           /* Above 0, at most 1. */
};

struct rank_request {
    enum rules rules;
    unsigned kinds;      /* Bit per feedback_kind. */
    const bool *allowed; /* Per variable; NULL allows all. */
    bool random;         /* The control: variables and priors are drawn from `seed`. */
    uint64_t seed;
};

struct ranking;

/* Summaries and verdicts are borrowed until ranking_free(). */
struct ranking *ranking_new(const struct summaries *summaries, const struct verdict *verdicts,
                            const struct rank_request *request);
void ranking_free(struct ranking *ranking); /* Accepts NULL. */

/* Best first. Their number is linear in the number of variables. */
size_t ranking_candidates(const struct ranking *ranking, const struct candidate **candidates);

/* What to try once `saturated` finds nothing more in its `cell_count` cells: a
 * deeper history, or a join with a neighbour. Returns how many it wrote. */
size_t ranking_widen(const struct ranking *ranking, const struct candidate *saturated,
                     size_t cell_count, struct candidate *wider, size_t capacity);

#endif
