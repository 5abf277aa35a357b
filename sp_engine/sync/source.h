/* source.h: one folder that inputs are imported from.
 *
 * Our own peers are followed through their index, and other folders by listing
 * them when they change. Over NFS a file, its name in a listing and its line in
 * the index can arrive in any order, so the cursor never passes an entry that was
 * not read, and even an indexed queue is listed now and then. File times are only
 * compared for equality, because the machines' clocks differ. */
#ifndef SP_ENGINE_SYNC_SOURCE_H
#define SP_ENGINE_SYNC_SOURCE_H

#include "sp_engine/sync/seen.h"
#include "sp_engine/sync/sync.h"

#include <time.h>

#define CURSOR_VERSION 1

/* The content of .synced/PEER. AFL reads and writes only the first field. */
struct cursor {
    uint32_t next_id; /* All entries below it have been read. */
    uint32_t version;
    uint64_t last_name;          /* Hash of the name of the entry before next_id; 0 if unknown. */
    uint64_t generation, offset; /* In the peer's index. */
};

struct source {
    char *name;
    char *dir; /* The peer's folder; NULL for a foreign corpus. */
    char *inputs_dir;
    bool indexed, told_of_size;
    struct cursor cursor, stored_cursor;

    struct timespec listed_time; /* The folder's, at the last listing. */
    bool listing_is_final;       /* Until that time changes. */
    uint64_t listing_due_ms;
};

/* What the sources share during one round. */
struct round {
    const struct sync_sink *sink;
    struct seen *seen; /* Contents, and the names of entries beyond a cursor. */
    size_t size_limit;
    uint64_t now_ms;
    uint64_t importing_ns; /* Spent on new inputs, rather than on looking for them. */
    bool offered, ended;
};

/* Offers what is new, until the sink ends the round. */
void source_read(struct source *source, struct round *round);

#endif
