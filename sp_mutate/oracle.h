/* oracle.h: how a pure search asks the engine about a variant of an input. */
#ifndef SP_MUTATE_ORACLE_H
#define SP_MUTATE_ORACLE_H

#include "sp_abi/observation.h"
#include "sp_mutate/bytes.h"

struct oracle {
    /* Runs the variant. Returns how many of the input's own edges it missed. */
    size_t (*edges_lost)(void *context, struct bytes variant);
    /* A search asks this where it could stop. */
    bool (*has_time)(void *context);
    void *context;
};

static inline bool oracle_has_time(struct oracle oracle) {
    return oracle.has_time(oracle.context);
}

static inline size_t oracle_ask(struct oracle oracle, const uint8_t *data, size_t size) {
    return oracle.edges_lost(oracle.context, (struct bytes){data, size});
}

/* Watches one meeting of one compare. */
struct gauge {
    /* Runs the variant. Returns false if it did not get there, or if time is up. */
    bool (*read)(void *context, struct bytes variant, struct sp_compare *reading);
    void *context;
};

#endif
