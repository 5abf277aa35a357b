/* queue.h: the inputs kept for their coverage. An entry's id is its place here and in the
 * output folder. Entries never move and are never removed. The bytes of a large queue are
 * paged in from disk as they are read; see spool.h. */
#ifndef SP_ENGINE_CORPUS_QUEUE_H
#define SP_ENGINE_CORPUS_QUEUE_H

#include "sp_mutate/bytes.h"
#include "sp_mutate/rng.h"

/* What calibration learnt about an input. */
struct measurement {
    const uint32_t *hits;
    size_t hit_count;
    uint64_t cost_ns; /* Of one run, by the campaign's clock. */
    bool unstable, new_edge;
};

struct entry {
    struct bytes input; /* Empty if the entry cannot be fuzzed. */
    uint32_t id, depth;
    uint32_t parent; /* Not below `id` if there is none. */
    uint64_t cost_ns;
    uint32_t turns; /* Times that it was fuzzed. */
    bool favoured;  /* One of a small set that reaches every known edge. */
    bool unstable, new_edge;
    /* The sum, over its edges, of 1 / the entries that reach the edge. Updated while favoured. */
    double rarity;
    double pull; /* The promise that it has for where it leads, per favoured entry. */
    /* Kept only while, for some edge, it is the entry with the least run time times size. */
    uint32_t *edges;
    uint32_t edge_count, cheapest_for;
};

struct queue_counts {
    uint32_t entries, usable, favoured, pending, pending_favoured, unstable, max_depth;
};

struct queue;

/* A queue that outgrows its memory keeps unlinked files in `spool_dir`. */
struct queue *queue_new(const char *spool_dir);
void queue_free(struct queue *queue); /* Accepts NULL. */

/* Leaves a gap: takes up the next id for a saved file that is of no use, or has not run yet. */
void queue_skip(struct queue *queue);

/* Copies the input into the gap `id`, at any later time and in any order. The schedule and the
 * stages then meet it as a new entry. */
const struct entry *queue_fill(struct queue *queue, uint32_t id, struct bytes input,
                               uint32_t parent, uint32_t depth,
                               const struct measurement *measurement);

/* These and queue_sample() count the entry's bytes as resident. So fetch an entry anew for each
 * piece of work on it, though a pointer that was kept stays valid. */
const struct entry *queue_get(const struct queue *queue, uint32_t id);
/* The usable entries in the order in which they came. To meet each entry once, walk these: a walk
 * by id would miss a gap that is filled behind it. */
const struct entry *queue_usable(const struct queue *queue, uint32_t place);
const struct entry *queue_peek(const struct queue *queue, uint32_t place); /* Not for its bytes. */
const struct queue_counts *queue_counts(const struct queue *queue);

/* A usable entry, more often a favoured one or one with a pull. There must be one. */
const struct entry *queue_sample(const struct queue *queue, struct rng *rng);

/* The geometric mean of the usable entries' costs. There must be one. */
double queue_usual_cost(const struct queue *queue);

/* Filters inputs for stages that may use any. Always true of one of ordinary speed. A far slower
 * one passes at random, so rarely that it takes no more time than the others. An entry must also
 * be usable. */
bool can_afford(double cost_ns, double usual_ns, struct rng *rng);
bool queue_can_afford(const struct queue *queue, const struct entry *entry, struct rng *rng);

/* Replaces an entry's bytes with others that have the same coverage. */
void queue_replace(struct queue *queue, uint32_t id, struct bytes input);
void queue_count_turn(struct queue *queue, uint32_t id);

/* How many entries reach the edge. */
uint32_t queue_entries_at(const struct queue *queue, uint32_t edge);

/* Takes a number for each usable entry, in their order. Their pulls get the same proportions, and
 * add up to `total`. So many percent of samples are then drawn by pull. */
void queue_set_pulls(struct queue *queue, const double *pulls, double total,
                     unsigned sample_percent);

/* Chooses the favoured entries anew, if anything has changed. Returns the number
 * of edges that it had to look at. */
size_t queue_choose_favoured(struct queue *queue);

#endif
