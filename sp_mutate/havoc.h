/* havoc.h: stacks of random edits on a buffer, in a mix that follows results.
 * Nothing is allocated after havoc_new(). */
#ifndef SP_MUTATE_HAVOC_H
#define SP_MUTATE_HAVOC_H

#include "sp_mutate/lengths.h"
#include "sp_mutate/tokens.h"

/* What edits may draw on. Each may be NULL or empty. */
struct havoc_sources {
    const struct tokens *user;   /* From -x. */
    const struct tokens *learnt; /* From constants and compares. */
    const struct tokens *words;  /* The names among the program's strings, in its order. */
    struct bytes partner;        /* Another input, to splice from. */
    /* What is known of the input itself. */
    const struct length_field *lengths; /* Mostly kept right when bytes come or go. */
    size_t length_count;
    const uint32_t *hot; /* Offsets of bytes that the target compares. */
    size_t hot_count;
    bool is_text; /* See syntax.h. Some mutants then have only edits of tokens and pieces. */
};

struct havoc_mutant {
    size_t size;
    uint64_t recipe; /* Which edits made it; only for havoc_reward(). It has 42 bits. */
};

struct havoc;

/* Returns NULL if memory is short. */
struct havoc *havoc_new(void);
void havoc_free(struct havoc *havoc); /* Accepts NULL. */

/* Edits the `size` bytes in `buffer`, which may be none, leaving from 1 to
 * `capacity`. `size` must not exceed `capacity`, nor `capacity` be 0. */
struct havoc_mutant havoc_mutate(struct havoc *havoc, struct rng *rng,
                                 const struct havoc_sources *sources, uint8_t *buffer, size_t size,
                                 size_t capacity);

/* Says that a mutant was worth keeping. */
void havoc_reward(struct havoc *havoc, uint64_t recipe);

#endif
