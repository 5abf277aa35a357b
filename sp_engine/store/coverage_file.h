/* coverage_file.h: sp_source, which is the target's log of source maps, and sp_coverage, which says
 * what the queue reaches in that build. docs/formats.md has their layout. */
#ifndef SP_ENGINE_STORE_COVERAGE_FILE_H
#define SP_ENGINE_STORE_COVERAGE_FILE_H

#include "sp_engine/source/operands.h"
#include "sp_engine/source/reach.h"

#define SOURCE_FILE_NAME "sp_source"
#define COVERAGE_FILE_NAME "sp_coverage"

struct coverage_record {
    uint64_t source_hash;  /* Of the log that it goes with. */
    uint64_t entries_left; /* Of an earlier queue, that have not run in this build. */
    struct edge_tally *tallies;
    size_t tally_count;
    struct operands operands;

    /* Only as read. */
    uint64_t claim_hash;
    bool is_of_earlier_run; /* afl-fuzz has been started since, and has saved none. */
};

/* Returns the log's hash. With an empty log it removes both, and sp_paths, which would be of
 * another build.
 */
uint64_t source_file_write(const char *dir, struct bytes log);
void coverage_file_write(const char *dir, const struct coverage_record *record);

extern const char coverage_is_missing[];

/* These return NULL, or what is wrong as a static phrase, such as the one above. Free the record in
 * either case. */
const char *coverage_file_read(const char *dir, struct coverage_record *record);
const char *coverage_file_parse(struct bytes content, struct coverage_record *record);
void coverage_record_free(struct coverage_record *record);

/* Sets `*graph` only if it returns NULL. */
const char *source_file_read(const char *dir, uint64_t source_hash, struct graph **graph);

#endif
