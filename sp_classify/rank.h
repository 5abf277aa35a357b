/* rank.h: how likely each variable is to hold the program's state, and which variables go
 * together. Names are never evidence. */
#ifndef SP_CLASSIFY_RANK_H
#define SP_CLASSIFY_RANK_H

#include "sp_classify/traits.h"
#include "sp_classify/tuning.h"

/* The ways in which a variable can be state. */
enum role {
    ROLE_MACHINE,  /* One of a few named states, which much of the code tests. */
    ROLE_COMMAND,  /* The kind of a message, which a status then accepts or refuses. */
    ROLE_POSITION, /* A place, depth or set that the input moves a step at a time. */
    ROLE_AMOUNT,   /* A length or size, whose extreme may be a bug. */
    ROLES
};

struct pick {
    uint32_t variable;
    float weight; /* 0 in a free place. */
};

/* Keeps the `capacity` heaviest picks, heaviest first and each variable once. */
void shortlist_offer(struct pick *picks, size_t capacity, uint32_t variable, double weight);

#define STATUSES_PER_COMMAND 2

/* A variable whose last value in a step tells whether the step's command succeeded. */
struct status_of_command {
    uint32_t variable;
    int64_t success;
    double weight; /* Up to 1; 0 in a free place. */
};

struct profile {
    bool usable; /* Seen, stable and allowed. Otherwise all else is zero. */
    struct traits traits;
    double roles[ROLES]; /* Its part of each role's share. */
    double score;        /* Their sum. All scores together come to about 1 at most. */
    uint32_t rank;       /* From 1, by falling score; 0 if the score is 0. */
    struct pick partners[PARTNERS_KEPT];
    struct status_of_command statuses[STATUSES_PER_COMMAND];
};

/* The role that gives it most of its score, such as "machine"; "none" if that is 0. */
const char *profile_role(const struct profile *profile);

/* Read-only once made and favoured. */
struct ranking {
    const struct summaries *summaries;
    const struct catalog *catalog;
    const struct verdict *verdicts;
    struct profile *profiles;      /* One for each variable. */
    struct pick machines[LEADERS]; /* The likeliest. */
    /* Slow variables with few values, which may matter beside any other: a key, a level. */
    struct pick contexts[CONTEXTS_KEPT];
};

/* Summaries and verdicts are borrowed until ranking_free(). `allowed` has an element for each
 * variable; NULL allows all. */
struct ranking *ranking_new(const struct summaries *summaries, const struct verdict *verdicts,
                            const bool *allowed);

/* Moves most of the scores to the variables that have a weight and can vary, in proportion. Ranks
 * stay, since being asked for makes no variable likelier to be state. */
void ranking_favour(struct ranking *ranking, const float *weights);

void ranking_free(struct ranking *ranking); /* Accepts NULL. */

/* Calls `visit` for stores to two different `eligible` variables that lie in one function, within
 * NEARBY_LINES. Each store meets a bounded number of others. */
void visit_nearby_stores(const struct ranking *ranking,
                         bool (*eligible)(const struct ranking *, uint32_t variable),
                         void (*visit)(void *context, uint32_t a, uint32_t b), void *context);

/* Whether two variables were stored equally often in every respect that was measured. */
bool are_stored_alike(const struct ranking *ranking, uint32_t a, uint32_t b);

#endif
