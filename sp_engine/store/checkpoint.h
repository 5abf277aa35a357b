/* checkpoint.h: feedbacks, with their records and pools, and labels, as a file. It carries
 * learnt state to a later run, to other instances and to the tools. The layout
 * is in docs/formats.md. A campaign's own checkpoint is written by journal.h. */
#ifndef SP_ENGINE_STORE_CHECKPOINT_H
#define SP_ENGINE_STORE_CHECKPOINT_H

#include "sp_engine/state/feedback.h"
#include "sp_engine/state/labels.h"
#include "sp_engine/store/timeline.h"

#define CHECKPOINT_NAME "sp_checkpoint"

struct checkpoint_head {
    uint32_t epoch;
    struct timeline timeline;
};

/* A whole file in memory, for peers, with the newest `cell_limit` cells of each feedback. The
 * caller frees the data. */
struct bytes checkpoint_pack(const struct checkpoint_head *head,
                             const struct feedback *const *feedbacks, size_t count,
                             uint32_t cell_limit, struct label_list labels);

struct checkpoint_reader {
    size_t pool_byte_limit;
    /* Gets each feedback once: its identity, id, name, prior, account and
     * pool (NULL if it has no cells). To keep the pool, set that field to NULL. */
    void (*take)(void *context, struct feedback *feedback);
    void *context;
    void (*take_label)(void *context, struct known_label known); /* May be NULL. */
};

/* The bytes are untrusted. Returns NULL, or a static phrase that says what is
 * wrong; the feedbacks ahead of the damage have then been handed over. */
const char *checkpoint_unpack(struct bytes file, struct checkpoint_head *head,
                              const struct checkpoint_reader *reader);

/* The same for the file at `path`. One that is not there counts as empty.
 * It may be saved to meanwhile. */
const char *checkpoint_read(const char *path, struct checkpoint_head *head,
                            const struct checkpoint_reader *reader);

#endif
