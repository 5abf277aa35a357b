/* survey.h: what the ranking believes about each variable, and how variables
 * go together. Private to sp_classify/. Names are never evidence. */
#ifndef SP_CLASSIFY_SURVEY_H
#define SP_CLASSIFY_SURVEY_H

#include "sp_classify/rank.h"
#include "sp_classify/tally.h"
#include "sp_classify/traits.h"

#define NEARBY_LINES 6
#define NEIGHBOUR_CAP 6
#define SHORTLIST_CAP 64

struct pick {
    uint32_t variable;
    float weight; /* 0 in a free place. */
};

/* Keeps the `capacity` heaviest picks, heaviest first and each variable once. */
void shortlist_offer(struct pick *picks, size_t capacity, uint32_t variable, double weight);

struct profile {
    bool usable; /* Seen, stable and allowed. Otherwise all else is zero. */
    struct traits traits;
    double promise; /* That it holds state, up to 1; 0 if it cannot change. */
    struct pick neighbours[NEIGHBOUR_CAP];
};

struct survey {
    const struct summaries *summaries;
    const struct catalog *catalog;
    const struct verdict *verdicts;
    struct profile *profiles; /* Per variable. */
    /* Slow variables with few values, which may colour any other: a key, a level. */
    struct pick contexts[SHORTLIST_CAP];
};

/* promise.c: fills in `promise` and `contexts`. */
void survey_promise(struct survey *survey);

/* neighbours.c: fills in `neighbours`, given `promise`. */
void survey_neighbours(struct survey *survey);

/* Calls `visit` for stores to two different `eligible` variables that lie in one
 * function, within NEARBY_LINES. Each store meets a bounded number of others. */
void visit_nearby_stores(const struct survey *survey,
                         bool (*eligible)(const struct survey *, uint32_t variable),
                         void (*visit)(void *context, uint32_t a, uint32_t b), void *context);

/* outcomes.c: a variable that tells whether the step a command began succeeded. */
struct outcome {
    uint32_t command, status;
    int64_t accepted;
    double weight; /* Up to 1. */
};

/* Returns their number; the caller frees `*outcomes`. */
size_t survey_outcomes(const struct survey *survey, struct outcome **outcomes);

#endif
