/* plan.h: what the armed probes do. A plan names up to three variables and
 * turns their stores into cells. Pure, so that it can be tested without a
 * target; the runtime supplies the memory and the sink. */
#ifndef SP_ABI_PLAN_H
#define SP_ABI_PLAN_H

#include "sp_abi/cells.h"

#define SP_HISTORY_LIMIT 16
#define SP_WATCH_OBJECTS 8
/* Each change of state under SP_PLAN_EDGES costs a scan of the edge map. Later ones in a run are
 * passed over, or a long input would look like a hang. */
#define SP_STATE_CHANGE_LIMIT 1024

enum sp_plan_kind {
    SP_PLAN_TUPLE,    /* Key: all variables. */
    SP_PLAN_EXTREME,  /* Value: variable 0. Key: the others, if any. */
    SP_PLAN_HISTORY,  /* Key: the last `depth` values stored, to any of the variables. */
    SP_PLAN_ACCEPTED, /* The same for variable 0, but a step counts only if variable 1 holds
                         `accepted` when the next step or the run's end comes. */
    SP_PLAN_EDGES,    /* Key: all variables, and each edge taken while they held those values. A
                         cell stands for the state that has just ended; the runtime adds edges. */
};

struct sp_plan {
    uint8_t kind;
    uint8_t variable_count;
    uint8_t depth;
    uint8_t collapse_repeats;
    uint8_t minimise;
    uint8_t is_signed;   /* Variable 0, for ordering. */
    uint8_t object_mask; /* Bit n: variable n is followed per object. */
    uint8_t key_objects; /* The first object met and the second have cells of their own. */
    uint8_t shift[SP_CELL_DIMENSIONS]; /* Low bits left out of the key. */
    uint8_t unused[5];
    int64_t accepted;
};

/* A probe to arm, and which of the plan's variables it stores to. */
struct sp_armed_site {
    uint32_t site;
    uint32_t variable;
};

/* How a run went, step by step. A step is a store to variable 0. */
struct sp_steps {
    uint64_t count;
    uint64_t accepted; /* Bit n: step n was accepted (SP_PLAN_ACCEPTED). */
    int64_t last;      /* The value of the last step. */
};

/* One run's progress. It must outlive the process that runs the input. */
struct sp_watch {
    struct sp_steps steps;
    uint32_t object_count;
    uint32_t history_size; /* For a tuple, 1 once it has given a cell. For edges, the changes. */
    uint64_t hash;         /* Of the history; for a tuple, of the object last stored to. */
    int64_t values[SP_CELL_DIMENSIONS];
    int64_t history[SP_HISTORY_LIMIT];
    struct sp_watched_object {
        const void *address;
        int64_t values[SP_CELL_DIMENSIONS];
    } objects[SP_WATCH_OBJECTS];
};

/* Call before each run. */
static inline void sp_watch_begin(struct sp_watch *watch) {
    watch->steps = (struct sp_steps){0};
    watch->hash = watch->object_count = watch->history_size = 0;
    for (int i = 0; i < SP_CELL_DIMENSIONS; i++)
        watch->values[i] = 0;
}

/* Takes a store to the plan's `variable`. Returns true if it gives a cell. */
bool sp_watch_store(struct sp_watch *watch, const struct sp_plan *plan, uint32_t variable,
                    int64_t value, const void *object, struct sp_cell *cell);

/* Call after each run that ended normally. Returns true if that gives a cell. */
bool sp_watch_finish(struct sp_watch *watch, const struct sp_plan *plan, struct sp_cell *cell);

#endif
