/* tail.h: mutants that carry on from where an input leaves off. An input that
 * reaches a deep state is spoilt by almost any edit to its body, so these mostly
 * append, or go back a little and try again. The mix follows results, and takes
 * in ordinary havoc too.
 *
 * Where the input cannot be cut, as it has a fixed size or a trailer, the same edits
 * are made at a focus inside it, over or ahead of what follows.
 *
 * Some harnesses read their input from its end. A mirrored mutant serves them: it
 * is made the same way, but at the head. */
#ifndef SP_MUTATE_TAIL_H
#define SP_MUTATE_TAIL_H

#include "sp_mutate/havoc.h"

/* A mutant is at most this much longer than its parent. */
#define TAIL_GROWTH_LIMIT 512

struct tail;

/* Returns NULL if memory is short. */
struct tail *tail_new(void);
void tail_free(struct tail *tail); /* Accepts NULL. */

/* Chooses the end at which the next `mutants` mutants grow. */
bool tail_choose_mirrored(struct tail *tail, struct rng *rng, uint32_t mutants);

struct tail_request {
    struct bytes parent; /* Not empty, and no longer than `capacity`. */
    bool mirrored;
    struct havoc *havoc;
    const struct havoc_sources *sources;
    uint32_t focus; /* Where the edit that made the parent began; 0 if that is not known. */
};

struct havoc_mutant tail_mutate(struct tail *tail, struct rng *rng,
                                const struct tail_request *request, uint8_t *buffer,
                                size_t capacity);

/* Where runs go on from the middle, a mutant costs what it does not share with its parent. Beyond
 * `cheap_size` bytes of that, it passes at random, so rarely that it takes no more time. */
bool tail_is_worth_running(struct bytes parent, struct bytes mutant, double cheap_size,
                           struct rng *rng);

/* The focus for a mutant's own mutants; 0 if it grew at an end. */
uint32_t tail_focus(uint64_t recipe);

/* `pay` is 1 for a step forward. */
void tail_reward(struct tail *tail, uint64_t recipe, double pay);

/* The bytes that followed the edit of the last step forward; 0 if it was made at an end. */
uint32_t tail_trailer(const struct tail *tail);

/* Remembers bytes that once took the target a step forward, to append them again. */
void tail_learn_move(struct tail *tail, struct bytes move, bool mirrored);

/* One of those, as it would be appended; empty if there is none. */
struct bytes tail_draw_move(const struct tail *tail, struct rng *rng);

/* A byte that may part one word or line from the next: the text's own, or a usual one. */
uint8_t tail_draw_separator(struct bytes text, struct rng *rng);

/* Works the rewards so far into the mix. */
void tail_update(struct tail *tail);

#endif
