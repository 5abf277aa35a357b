/* blame.h: finds the input behind a failure at exit. A leak, or an abort in an exit handler, shows
 * only when a persistent process ends, and may be the doing of any input that it ran. Halves of
 * those are run in fresh processes until one input is left, or neither half fails by itself. That
 * takes about twice as long as the process had lived. */
#ifndef SP_ENGINE_EVALUATE_BLAME_H
#define SP_ENGINE_EVALUATE_BLAME_H

#include "sp_engine/exec/exec.h"
#include "sp_engine/schedule/clock.h"

struct blame;

/* Borrowed from the blame. */
struct culprit {
    struct exec_result run;      /* The last that failed. */
    const struct bytes *history; /* What must run before it. Never NULL, but mostly empty. */
    size_t history_count;
};

/* Call from the executor's callback for the failure. Copies all that the process had run. */
struct blame *blame_new(struct executor *executor, const struct exec_result *failure);
void blame_free(struct blame *blame); /* Accepts NULL. */

/* The executor's batch must be empty. */
struct culprit blame_place(struct blame *blame, struct clock *clock);

#endif
