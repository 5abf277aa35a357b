/* seed_list.h: the inputs that a campaign begins with, in the order in which they should run, and
 * the record by which a later run tells new seeds from those that have had their turn. */
#ifndef SP_ENGINE_STAGE_SEED_LIST_H
#define SP_ENGINE_STAGE_SEED_LIST_H

#include "sp_engine/output/output.h"
#include "sp_mutate/rng.h"

/* In the order of the list. */
enum seed_kind {
    SEED_CRASH, /* A file in crashes/. */
    SEED_NEW,
    /* From here on they may wait until fuzzing has begun. */
    SEED_CHECK, /* An old seed, which a job tries for faults ahead of the queue. */
    SEED_ENTRY, /* A file in queue/. */
    SEED_OLD,   /* Last, so that it is kept only for coverage which the queue lacks. */
};

struct seed {
    enum seed_kind kind;
    uint32_t id;          /* On its shelf, or among the seed files. */
    char *path;           /* NULL for a file on a shelf. */
    uint64_t hash;        /* Of its content, once that has been read to be run. */
    uint32_t inputs_left; /* Under --net a file gives several sessions. */
    bool has_crashed;
};

struct seed_list {
    struct seed *items;
    size_t count, capacity;
    size_t first; /* So many must run before fuzzing begins. */
};

/* With an `rng` the queue is shuffled, so that jobs which have no time for all of it take different
 * parts. Dies if a seed folder cannot be read. */
struct seed_list seed_list_make(const struct options *options, const struct output *output,
                                struct rng *rng);
void seed_list_free(struct seed_list *list);

/* `turns` has a number for each entry of the queue. The least go first; equals keep their order.
 * Those below UINT64_MAX go before the checks of old seeds too. */
void seed_list_order_queue(struct seed_list *list, const uint64_t *turns);

/* How much of a seed file is read, and hashed. */
size_t seed_list_file_limit(const struct options *options);

/* Records the hashes of seeds that have had their turn; and that all new ones have. */
void seed_list_mark_read(const struct output *output, const uint64_t *hashes, size_t count);
void seed_list_mark_done(const struct output *output);

#endif
