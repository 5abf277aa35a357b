#include "sp_mutate/graft.h"

#define LANDMARK_SIZE 2
#define RECORD_SIZE_GUESS 64

/* The record that holds a place began there, or a little earlier. */
static uint32_t shortly_before(struct rng *rng, uint32_t place) {
    return place + 1 - rng_scaled(rng, lesser(place, RECORD_SIZE_GUESS) + 1);
}

/* If the stock holds a record like the one that `head` ends in, this is the same place in it. */
static uint32_t after_landmark(struct rng *rng, struct bytes head, struct bytes stock) {
    uint32_t back = head.size - shortly_before(rng, head.size) + LANDMARK_SIZE;
    uint32_t from = rng_percent(rng, 50) ? rng_below(rng, stock.size) : 0;
    const uint8_t *found = back > head.size ? NULL
                                            : memmem(stock.data + from, stock.size - from,
                                                     head.data + head.size - back, LANDMARK_SIZE);
    return found ? (uint32_t)(found - stock.data) + back : head.size;
}

static uint32_t choose_seam(struct rng *rng, struct bytes head, struct graft_part stock) {
    switch (rng_below(rng, 5)) {
    case 0:
        return after_landmark(rng, head, stock.input);
    case 1:
        return shortly_before(rng, bytes_common_prefix(head, stock.input));
    case 2:
        return rng_below(rng, stock.needed);
    default:
        return shortly_before(rng, stock.needed);
    }
}

size_t graft(struct rng *rng, struct graft_part scion, struct graft_part stock, uint8_t *buffer,
             size_t capacity) {
    /* State is often set before its record is over, and the input may end before that too. */
    size_t size = lesser(scion.needed + rng_scaled(rng, GRAFT_GROWTH) - 1, capacity);
    size_t own = lesser(size, scion.input.size);
    memcpy(buffer, scion.input.data, own);
    memset(buffer + own, 0, size - own);

    size_t seam = lesser(choose_seam(rng, (struct bytes){buffer, size}, stock), stock.input.size);
    size_t rest = lesser(stock.input.size - seam, capacity - size);
    memcpy(buffer + size, stock.input.data + seam, rest);
    return size + rest;
}
