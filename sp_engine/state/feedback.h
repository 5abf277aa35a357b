/* feedback.h: one way of telling states apart, with the inputs that it has kept
 * and its record. It is either a candidate from the classifier or stands for the
 * target's own annotations. */
#ifndef SP_ENGINE_STATE_FEEDBACK_H
#define SP_ENGINE_STATE_FEEDBACK_H

#include "sp_classify/rank.h"
#include "sp_engine/corpus/pool.h"
#include "sp_engine/exec/exec.h"
#include "sp_engine/schedule/merit.h"
#include "sp_mutate/mix.h"
#include "sp_mutate/tail.h"

#define FEEDBACK_NAME_SIZE 96

/* What a feedback is. None of it depends on the build or the process. */
struct feedback_identity {
    uint32_t source; /* An sp_cell_source. */
    uint32_t kind;   /* A feedback_kind. */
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
    char name[FEEDBACK_NAME_SIZE];
    double prior;

    /* Set by planning. */
    enum standing standing;
    uint32_t variables[SP_CELL_DIMENSIONS]; /* In the catalog, unless stale. */
    uint64_t widened_from;                  /* The id of the narrower feedback, or 0. */
    uint64_t widened_at;                    /* Executions when it was last widened, or 0. */
    bool elsewhere;                         /* Another instance is trying it. */
    bool example_due;                       /* See planner_take_example(). */

    /* Set by its turns. The pool is NULL before the first and after a retirement. */
    struct pool *pool;
    struct tail *tail;
    struct mix *ways; /* Of making mutants. */
    struct account account;
    uint32_t retirements;
    uint32_t queue_seen; /* Entries that it has been shown. */
    bool unverified;     /* The pool was filled by another run or build. */
};

struct feedback_identity feedback_identity_of(const struct candidate *candidate,
                                              const struct catalog *catalog);
struct feedback_identity feedback_identity_of_annotations(enum sp_cell_source source);
uint64_t feedback_id(const struct feedback_identity *identity);

/* As the classifier would give it. The feedback must not be stale. */
struct candidate feedback_candidate(const struct feedback *feedback);

/* Writes its name, such as "rvcf(row, column)". It must not be stale. */
void feedback_name(struct feedback *feedback, const struct catalog *catalog);

/* "untried", "live", "saturated", "noisy", "muted" or "stale". */
const char *feedback_status(const struct feedback *feedback);

/* Whether it has done anything worth writing down. */
bool feedback_has_record(const struct feedback *feedback);

bool feedback_is_annotated(const struct feedback *feedback);
bool feedback_maximises(const struct feedback *feedback);
double feedback_weight(const struct feedback *feedback);
size_t feedback_bytes(const struct feedback *feedback);

/* Arms its probes in the target, and tells the target what its pool holds. */
void feedback_arm(const struct feedback *feedback, const struct catalog *catalog,
                  struct executor *executor);

/* Takes over the record and the pool of `saved`, which came from a checkpoint. */
void feedback_inherit(struct feedback *feedback, struct feedback *saved);

/* Frees its inputs. It starts afresh if it gets another turn, which each
 * retirement makes rarer. */
void feedback_retire(struct feedback *feedback);

#endif
