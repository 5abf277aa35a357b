/* prefix.h: the search for the shortest prefix of an input that still does something: reaches a
 * cell, stores a value, or takes one more step. A session is cut only between events. */
#ifndef SP_ENGINE_STAGE_PREFIX_H
#define SP_ENGINE_STAGE_PREFIX_H

#include "sp_engine/evaluate/evaluator.h"

struct prefix_search {
    struct bytes input; /* The whole of it is known to do. It must outlast the runs. */
    size_t too_short;   /* A size that is known not to do, or 0. */
    size_t likely;      /* A size to try first, or 0. */
    bool mirrored;      /* Suffixes are tried instead. */
    /* Asked of results, shortest first within a batch. Whenever it says yes, that run is the
     * shortest so far. A run that gives no result does not do. */
    bool (*does)(void *context, const struct exec_result *run);
    void *context;
    /* So many bytes at the end, such as closing brackets, follow every prefix and are not part of
     * any size. Not for a mirrored search. */
    size_t trailer;
    uint8_t separator; /* If not 0, cuts are made only in front of this byte. */
};

/* Returns the size. The attempt's listener is not used. */
size_t prefix_find_shortest(struct evaluator *evaluator, struct attempt attempt,
                            struct prefix_search search);

#endif
