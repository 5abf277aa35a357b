/* output.h: one instance's folder, in AFL's form. Files appear whole or not at
 * all, and nothing that was found is ever deleted. A failure to write ends the
 * program through die(), with the path and the cause. */
#ifndef SP_ENGINE_OUTPUT_OUTPUT_H
#define SP_ENGINE_OUTPUT_OUTPUT_H

#include "sp_engine/options/options.h"
#include "sp_engine/output/status.h"

#define NO_PARENT UINT32_MAX
#define READ_SEEDS_FILE ".seeds_read"     /* The hashes of the seeds that have had their turn. */
#define UNREAD_SEEDS_FILE ".seeds_unread" /* The seed folders, until all in them have. */
#define SYNCED_DIR ".synced"              /* How far each peer has been read. */

/* Where an input came from, which its file name tells. */
struct origin {
    const char *seed_name; /* If it is a seed. */
    const char *peer;      /* If it was imported; `parent` is then the peer's id. */
    uint32_t parent;       /* Queue id; else NO_PARENT. */
    const char *operation; /* "havoc" and so on. Any text. */
    uint64_t time_ms, executions;
    bool new_edge;
    bool state_only; /* Only annotations made it new. */
};

enum shelf { SHELF_QUEUE, SHELF_CRASHES, SHELF_HANGS };

struct output;

/* Creates and locks the folder. An earlier run in it is continued under "-i -",
 * AFL_AUTORESUME and --ci, and is otherwise set aside inside the folder. */
struct output *output_open(const struct options *options);
void output_close(struct output *output); /* Accepts NULL. */

const char *output_dir(const struct output *output);        /* Absolute. */
const char *output_input_path(const struct output *output); /* -f, or .cur_input. */

/* True if an earlier run is continued; `totals` is then where that one stood. */
bool output_resumed(const struct output *output, struct totals *totals);

/* Ids on a shelf count from 0; the queue's have no gaps, even after pruning by
 * hand. The path is borrowed until the next call; NULL if the file is gone. */
uint32_t output_count(const struct output *output, enum shelf shelf);
const char *output_path(struct output *output, enum shelf shelf, uint32_t id);

/* Returns the id. `signal` matters only for a crash. */
uint32_t output_save(struct output *output, enum shelf shelf, struct bytes input,
                     const struct origin *origin, int signal);

/* Replaces a queue entry's bytes, after trimming. */
void output_rewrite(struct output *output, uint32_t id, struct bytes input);

/* Replaces a file, such as "sp_state.json" or "ijon_max/7", making its folder. */
void output_write(struct output *output, const char *name, struct bytes content);

/* Writes fuzzer_stats and plot_data when each is due, or at once if `force`. It also keeps the
 * record of edges, and puts that in the status, with the executions at its first call. */
void output_update(struct output *output, struct status *status, bool force);

#endif
