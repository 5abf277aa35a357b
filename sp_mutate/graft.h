/* graft.h: joins the start of one input, the scion, to the rest of another, the stock.
 * The scion sets some state up; the stock goes on into code that reads it. Where their records
 * begin and end is not known, so each call makes another guess. Pure. */
#ifndef SP_MUTATE_GRAFT_H
#define SP_MUTATE_GRAFT_H

#include "sp_mutate/bytes.h"
#include "sp_mutate/rng.h"

/* A graft is at most this much longer than its two inputs together. */
#define GRAFT_GROWTH 64

struct graft_part {
    struct bytes input;
    /* From 1 to the input's size: the shortest prefix that sets the state, or that reads it. */
    uint32_t needed;
};

/* What does not fit in `capacity` is left out. Returns the size. */
size_t graft(struct rng *rng, struct graft_part scion, struct graft_part stock, uint8_t *buffer,
             size_t capacity);

#endif
