/* proposals.h: a list of candidates under construction, and the three ways of
 * filling it. Private to sp_classify/. */
#ifndef SP_CLASSIFY_PROPOSALS_H
#define SP_CLASSIFY_PROPOSALS_H

#include "sp_classify/survey.h"

struct proposals {
    const struct survey *survey;
    unsigned kinds; /* Others are dropped. */
    struct candidate *candidates;
    size_t count, capacity;
};

/* Adds a candidate in its one canonical form, so that equal feedbacks have equal bytes. */
void propose(struct proposals *proposals, struct candidate candidate);

/* Merges equal candidates and sorts the rest, best first. */
void proposals_finish(struct proposals *proposals);

static inline struct candidate candidate_of_one(enum feedback_kind kind, enum sp_plan_kind plan,
                                                uint32_t variable, double prior) {
    return (struct candidate){{.kind = plan, .variable_count = 1}, kind, {variable}, prior};
}

static inline struct candidate candidate_of_two(enum feedback_kind kind, enum sp_plan_kind plan,
                                                uint32_t a, uint32_t b, double prior) {
    return (struct candidate){{.kind = plan, .variable_count = 2}, kind, {a, b}, prior};
}

/* by_evidence.c: our rules. */
void propose_by_evidence(struct proposals *proposals);
void propose_wider(struct proposals *proposals, const struct candidate *saturated,
                   size_t cell_count);

/* baselines.c: what ours are compared with. */
void propose_as_published(struct proposals *proposals);
void propose_at_random(struct proposals *proposals, uint64_t seed);

#endif
