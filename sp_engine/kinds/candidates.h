/* candidates.h: the feedbacks that one plan offers. They are made for a variable only when it is
 * asked about, so no variable is beyond a limit and none costs anything before its time. Pure. */
#ifndef SP_ENGINE_KINDS_CANDIDATES_H
#define SP_ENGINE_KINDS_CANDIDATES_H

#include "sp_classify/rank.h"
#include "sp_engine/kinds/kinds.h"

struct candidates_request {
    enum rules rules;
    unsigned kinds; /* A bit for each. */
    bool random;    /* The control: variables and priors are drawn from `seed`. */
    uint64_t seed;
};

/* Borrowed until the next call that returns one. A candidate may be listed twice. */
struct candidate_list {
    const struct candidate *items;
    size_t count;
};

struct candidates;

/* Borrows the ranking. */
struct candidates *candidates_new(const struct ranking *ranking,
                                  const struct candidates_request *request);
void candidates_free(struct candidates *candidates); /* Accepts NULL. */

const struct ranking *candidates_ranking(const struct candidates *candidates);

/* No candidate of the variable has a higher prior. 0 if it has none. */
double candidates_score(const struct candidates *candidates, uint32_t variable);
struct candidate_list candidates_of(struct candidates *candidates, uint32_t variable);

/* What to try once `saturated` finds nothing beyond its `cell_count` cells. */
struct candidate_list candidates_wider(struct candidates *candidates, struct candidate saturated,
                                       size_t cell_count);

#endif
