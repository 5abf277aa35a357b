#include "sp_engine/sync/sync.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/sync/source.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define SOURCE_LIMIT 4096
#define DEFAULT_INTERVAL_MS 1000

/* Rounds are spaced so that looking for inputs takes at most 1% of the time. */
#define WAIT_PER_LOOK 100
#define LONGEST_WAIT_MS 300000

/* A stale cursor costs only some repeated runs after a kill. */
#define STORE_INTERVAL_MS 15000

struct sync {
    const struct options *options;
    char *top_dir, *cursor_dir;
    struct source *sources;
    size_t count, capacity;
    size_t next_source; /* Rounds that are cut short must not starve the later sources. */
    struct seen seen;
    const char **own_peers;
    size_t own_peer_count;
    uint64_t due_ms, store_due_ms, spent_ns;
};

static struct source *add_source(struct sync *sync, char *name, char *dir, char *inputs_dir) {
    sync->sources = grow(sync->sources, &sync->capacity, sync->count + 1, sizeof *sync->sources);
    struct source *source = &sync->sources[sync->count++];
    *source = (struct source){.name = name, .dir = dir, .inputs_dir = inputs_dir};
    return source;
}

static struct cursor load_cursor(const struct sync *sync, const char *peer) {
    struct cursor cursor = {0};
    char *path = xformat("%s/%s", sync->cursor_dir, peer);
    size_t size;
    uint8_t *data = file_read(path, sizeof cursor, &size, NULL);
    if (data && (size == sizeof cursor || size == sizeof cursor.next_id))
        memcpy(&cursor, data, size);
    if (cursor.version != CURSOR_VERSION)
        cursor = (struct cursor){.next_id = cursor.next_id, .version = CURSOR_VERSION};
    free(data);
    free(path);
    return cursor;
}

static void store_cursors(struct sync *sync) {
    for (struct source *source = sync->sources; source < sync->sources + sync->count; source++) {
        if (!source->dir ||
            memcmp(&source->cursor, &source->stored_cursor, sizeof source->cursor) == 0)
            continue;
        disk_make_dir(sync->cursor_dir, "");
        disk_replace(sync->cursor_dir, source->name,
                     (struct bytes){(const uint8_t *)&source->cursor, sizeof source->cursor});
        source->stored_cursor = source->cursor;
    }
}

static bool is_new_peer(const struct sync *sync, const char *name) {
    for (size_t i = 0; i < sync->count; i++)
        if (sync->sources[i].dir && strcmp(sync->sources[i].name, name) == 0)
            return false;
    return strcmp(name, sync->options->output.id) != 0;
}

static void find_peers(struct sync *sync) {
    struct names names;
    if (!dir_list(sync->top_dir, &names))
        return;
    for (size_t i = 0; i < names.count && sync->count < SOURCE_LIMIT; i++) {
        const char *name = names.items[i];
        if (!is_new_peer(sync, name))
            continue;
        char *dir = xformat("%s/%s", sync->top_dir, name);
        if (!disk_has(dir, "queue")) {
            free(dir);
            continue;
        }
        struct source *source = add_source(sync, xstrdup(name), dir, xformat("%s/queue", dir));
        source->cursor = source->stored_cursor = load_cursor(sync, name);
        if (sync->count == SOURCE_LIMIT)
            note("'%s' holds over %d instances; the rest are not read.", sync->top_dir,
                 SOURCE_LIMIT);
    }
    names_free(&names);
}

static void list_own_peers(struct sync *sync) {
    sync->own_peers = xrealloc(sync->own_peers, sync->count + 1, sizeof *sync->own_peers);
    sync->own_peer_count = 0;
    for (size_t i = 0; i < sync->count; i++)
        if (sync->sources[i].indexed)
            sync->own_peers[sync->own_peer_count++] = sync->sources[i].dir;
}

static bool is_off(const struct sync *sync) {
    return sync->options->sync.disabled || !sync->options->output.id;
}

static uint64_t interval_ms(const struct sync *sync) {
    uint64_t asked = sync->options->sync.interval_ms;
    return asked ? asked : DEFAULT_INTERVAL_MS;
}

struct sync *sync_open(const struct options *options, struct output *output) {
    struct sync *sync = xcalloc(1, sizeof *sync);
    sync->options = options;
    sync->top_dir = realpath(options->output.dir, NULL);
    if (!sync->top_dir)
        disk_fail("open", options->output.dir, "");
    sync->cursor_dir = xformat("%s/" SYNCED_DIR, output_dir(output));
    sync->due_ms = options->sync.import_first ? 0 : interval_ms(sync);
    for (size_t i = 0; i < options->sync.foreign_dirs.count; i++) {
        const char *dir = options->sync.foreign_dirs.items[i];
        if (access(dir, R_OK) != 0)
            note("Cannot read the -F folder '%s' yet: %s. It is tried again at each sync.", dir,
                 strerror(errno));
        add_source(sync, xformat("foreign_%zu", i), NULL, xstrdup(dir));
    }
    return sync;
}

void sync_close(struct sync *sync) {
    if (!sync)
        return;
    store_cursors(sync);
    for (size_t i = 0; i < sync->count; i++) {
        free(sync->sources[i].name);
        free(sync->sources[i].dir);
        free(sync->sources[i].inputs_dir);
    }
    seen_clear(&sync->seen);
    free(sync->own_peers);
    free(sync->sources);
    free(sync->cursor_dir);
    free(sync->top_dir);
    free(sync);
}

bool sync_due(const struct sync *sync, uint64_t now_ms) {
    return now_ms >= sync->due_ms && !is_off(sync);
}

void sync_round(struct sync *sync, uint64_t now_ms, const struct sync_sink *sink) {
    if (is_off(sync))
        return;
    uint64_t began = monotonic_ns();
    struct round round = {.sink = sink,
                          .seen = &sync->seen,
                          .size_limit = sync->options->target.max_input_size,
                          .now_ms = now_ms};
    size_t known = sync->count;
    find_peers(sync);
    for (size_t turn = 0; turn < sync->count && !round.ended; turn++)
        source_read(&sync->sources[sync->next_source++ % sync->count], &round);
    list_own_peers(sync);
    /* Alone, the pace must not depend on real time, or a run would not repeat. The
     * first look at a peer reads its whole index, and says nothing of later ones. */
    bool typical = known && known == sync->count;
    uint64_t looking_ns = typical ? monotonic_ns() - began - round.importing_ns : 0;
    uint64_t wait_ms = MIN(looking_ns * WAIT_PER_LOOK / NS_PER_MS, LONGEST_WAIT_MS);
    sync->due_ms = now_ms + MAX(interval_ms(sync), wait_ms);

    if (now_ms >= sync->store_due_ms) {
        store_cursors(sync);
        sync->store_due_ms = now_ms + STORE_INTERVAL_MS;
    }
    sync->spent_ns += monotonic_ns() - began;
}

uint64_t sync_spent_ns(const struct sync *sync) {
    return sync->spent_ns;
}

size_t sync_own_peers(const struct sync *sync, const char *const **dirs) {
    *dirs = sync->own_peers;
    return sync->own_peer_count;
}
