/* hidden.h: divides the code that never ran among the ways into it. A *door* leads from code that
 * ran to code that did not. A line that lies behind several doors counts for the one that hides the
 * most, so that the doors' sizes add up and no large function is listed twice. */
#ifndef SP_ENGINE_SOURCE_HIDDEN_H
#define SP_ENGINE_SOURCE_HIDDEN_H

#include "sp_engine/source/reach.h"

struct door {
    uint32_t from; /* Of the blocks that lead here, the one that most inputs reach. */
    uint32_t to;
    uint32_t lines;
};

struct hidden {
    /* The largest first. After them, likewise, come any unused routines, which have NO_NODE for
     * `from`. */
    struct door *doors;
    size_t door_count, count;
    uint32_t *door_of; /* By block: the door that it counts for, or NO_NODE. */
    uint64_t visits;   /* To blocks: the work that it took. */
};

/* `with_unused` also divides what is left among the routines that nothing refers to. No input can
 * lead there, so only a report wants them. */
struct hidden hidden_find(const struct reach *reach, bool with_unused);
void hidden_free(struct hidden *hidden);

/* For each block, how much an input is worth for passing it: more with the code behind its doors,
 * and less with the inputs that have failed to open them. The caller frees the array. */
float *hidden_lures(const struct hidden *hidden, const struct reach *reach);

#endif
