/* kinds.h: the kinds of feedback. Each has one file in this folder and one row here, and no other
 * code depends on which kinds there are. Pure. */
#ifndef SP_ENGINE_KINDS_KINDS_H
#define SP_ENGINE_KINDS_KINDS_H

#include "sp_abi/plan.h"

#include <stdio.h>

/* Checkpoints hold a kind's number, so new rows go at the end. */
#define FOR_EACH_KIND(ROW)                                                                         \
    ROW(FEEDBACK_PERM, perm_kind)                                                                  \
    ROW(FEEDBACK_MAX, max_kind)                                                                    \
    ROW(FEEDBACK_RVMF, rvmf_kind)                                                                  \
    ROW(FEEDBACK_RVCF, rvcf_kind)                                                                  \
    ROW(FEEDBACK_SET, set_kind)                                                                    \
    ROW(FEEDBACK_STATE, state_kind)

#define KIND_NUMBER(number, definition) number,
enum kind_number { FOR_EACH_KIND(KIND_NUMBER) FEEDBACK_KINDS };
#define ALL_FEEDBACK_KINDS ((1U << FEEDBACK_KINDS) - 1)

/* A feedback that could be tried. */
struct candidate {
    struct sp_plan plan; /* Unused fields are zero. */
    enum kind_number kind;
    uint32_t variables[SP_CELL_DIMENSIONS]; /* Indices in the catalog. */
    double prior;                           /* At most the sum of its variables' scores. */
};

/* A feedback in the terms of the target's source. */
struct spelling {
    const struct sp_plan *plan;
    const char *names[SP_CELL_DIMENSIONS];
    bool can_be_negative; /* The first variable. */
};

struct proposals;

struct feedback_kind {
    const char *name;       /* In AFL_SP_FEEDBACK, and in the names of its feedbacks. */
    enum sp_plan_kind plan; /* What the runtime does for it. */
    /* Adds the candidates that suit one variable. */
    void (*propose)(struct proposals *proposals, uint32_t variable);
    /* Adds what should follow a candidate that finds no more cells. */
    void (*widen)(struct proposals *proposals, struct candidate saturated);
    /* Writes the IJON annotation that does the same. */
    void (*annotate)(FILE *out, const struct spelling *spelling);
};

#define KIND_DECLARATION(number, definition) extern const struct feedback_kind definition;
FOR_EACH_KIND(KIND_DECLARATION)

const struct feedback_kind *kind_numbered(enum kind_number number);

/* Returns FEEDBACK_KINDS if there is none. */
enum kind_number kind_named(const char *name, size_t length);

/* A bit for each kind whose plans are of this sort. */
unsigned kinds_with_plan(enum sp_plan_kind plan);

/* Such as "rvcf(row, column >> 4)". Every part of the plan that can differ shows in it. */
void kind_write_name(FILE *out, enum kind_number number, const struct spelling *spelling);

/* For annotations: the variables from `first` on, as one number. */
void kind_write_key(FILE *out, const struct spelling *spelling, int first);

#endif
