/* feedback.h: one way of telling states apart, with the inputs that it has kept and its account.
 * It either comes from a candidate or stands for the target's own annotations. */
#ifndef SP_ENGINE_STATE_FEEDBACK_H
#define SP_ENGINE_STATE_FEEDBACK_H

#include "sp_classify/catalog.h"
#include "sp_engine/corpus/pool.h"
#include "sp_engine/exec/exec.h"
#include "sp_engine/kinds/kinds.h"
#include "sp_engine/schedule/account.h"

#define FEEDBACK_NAME_SIZE 96

/* What a feedback is. None of it depends on the build or the process. */
struct feedback_identity {
    uint32_t source; /* An sp_cell_source. */
    uint32_t kind;   /* A kind_number. */
    struct sp_plan plan;
    uint64_t variables[SP_CELL_DIMENSIONS]; /* Their ids. */
};

enum standing {
    STANDING_PLANNED,
    STANDING_MUTED, /* A variable is unstable, or the user has ruled it out. */
    STANDING_STALE, /* A variable is not in the target. */
};

struct feedback {
    struct feedback_identity identity;
    uint64_t id; /* Hash of the identity. */

    /* Set by feedbacks.c. */
    char name[FEEDBACK_NAME_SIZE]; /* Empty until its first turn. */
    bool named;                    /* In this run, so no other feedback has its name. */
    bool elsewhere;                /* Another instance is trying it. */

    /* Set by the planner, or as it is proposed. */
    enum standing standing;
    uint32_t variables[SP_CELL_DIMENSIONS]; /* In the catalog, unless stale. */

    /* Set by the scheduler. */
    double prior;
    double fit; /* The prior, as a part of its variables' scores; 0 if not known yet. */
    struct account account;
    struct arm arm;
    struct feedback *sibling; /* The next with the same best variable. */
    uint64_t widened_from;    /* The id of the narrower feedback, or 0. */
    uint64_t widened_at;      /* Executions when it was last widened, or 0. */

    /* Set by its turns. */
    struct pool *pool;   /* NULL while it has no cells. */
    bool unverified;     /* The pool was filled by another run or build. */
    uint64_t import_ns;  /* The time that went to inputs from elsewhere. */
    uint32_t queue_seen; /* Entries that it has been shown. */
    uint32_t epoch_seen; /* The last in which it was shown an example. */
};

struct feedback_identity feedback_identity_of(const struct candidate *candidate,
                                              const struct catalog *catalog);
struct feedback_identity feedback_identity_of_annotations(enum sp_cell_source source);
uint64_t feedback_id(const struct feedback_identity *identity);

/* As a kind would propose it. The feedback must not be stale. */
struct candidate feedback_candidate(const struct feedback *feedback);

/* "untried", "live", "saturated", "noisy", "muted" or "stale". */
const char *feedback_status(const struct feedback *feedback);

/* Whether it has done anything worth writing down. */
bool feedback_has_record(const struct feedback *feedback);

bool feedback_is_annotated(const struct feedback *feedback);

/* Its prior, corrected by its account. */
double feedback_belief(const struct feedback *feedback);

/* Arms its probes in the target, and tells the target what its pool holds. */
void feedback_arm(const struct feedback *feedback, const struct catalog *catalog,
                  struct executor *executor);

/* Takes over the account and the pool of `saved`, which came from a checkpoint. */
void feedback_inherit(struct feedback *feedback, struct feedback *saved);

#endif
