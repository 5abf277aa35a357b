#include "sp_engine/sync/source.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/output/index.h"
#include "sp_engine/output/naming.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define INDEX_CHUNK 32768
#define INDEXED_LISTING_MS 60000

static uint64_t hash_of_name(const char *name, uint64_t seed) {
    return XXH3_64bits_withSeed(name, strlen(name), seed);
}

static uint64_t key_of(const struct source *source, const char *name) {
    return hash_of_name(name, hash_of_name(source->name, source->cursor.generation));
}

static void offer(const struct source *source, struct bytes input, uint32_t id,
                  struct round *round) {
    uint64_t hash = index_hash(input);
    if (seen_has(round->seen, hash))
        return;
    round->offered = true;
    round->ended = !round->sink->offer(round->sink->context, input, source->name, id);
    if (!round->ended)
        seen_add(round->seen, hash);
}

/* Returns false if the file is to be tried again. AFL creates a file before it
 * writes it, so that holds for an empty one too. */
static bool import(struct source *source, const char *name, uint32_t id, struct round *round) {
    uint64_t began = monotonic_ns();
    char *path = xformat("%s/%s", source->inputs_dir, name);
    size_t size;
    uint8_t *data = file_read(path, round->size_limit, &size, NULL);
    bool done = data ? size > 0 : errno == EFBIG || errno == EISDIR || errno == EINVAL;
    if (!data && errno == EFBIG && !source->told_of_size) {
        source->told_of_size = true;
        note("Inputs over %zu bytes, such as '%s', are not imported. -G raises the limit.",
             round->size_limit, path);
    }
    if (data && size)
        offer(source, (struct bytes){data, size}, id, round);
    if (done)
        round->importing_ns += monotonic_ns() - began;
    free(data);
    free(path);
    return done && !round->ended;
}

/* Imports a peer's entry unless that was done, or its content is known already. */
static void read_entry(struct source *source, const char *name, uint32_t id, bool known,
                       struct round *round) {
    struct cursor *cursor = &source->cursor;
    if (id < cursor->next_id)
        return;
    uint64_t key = key_of(source, name);
    if (!known && !seen_has(round->seen, key) && !import(source, name, id, round)) {
        source->listing_is_final = false;
        source->listing_due_ms = 0;
    } else if (id == cursor->next_id) {
        cursor->next_id++;
        cursor->last_name = hash_of_name(name, 0);
    } else {
        seen_add(round->seen, key);
    }
}

/* Returns whether there may be more. */
static bool read_index_chunk(struct source *source, int fd, struct round *round) {
    uint8_t text[INDEX_CHUNK];
    ssize_t size = pread(fd, text, sizeof text, (off_t)source->cursor.offset);
    for (size_t at = 0, length; (ssize_t)at < size; at += length) {
        struct index_entry entry;
        length = index_parse_entry((struct bytes){text + at, (size_t)size - at}, &entry);
        if (!length)
            return at > 0;
        if (entry.name[0])
            read_entry(source, entry.name, entry.id, seen_has(round->seen, entry.hash), round);
        if (round->ended)
            return false;
        source->cursor.offset += length;
    }
    return size == sizeof text;
}

static void read_index(struct source *source, struct round *round) {
    char *path = xformat("%s/" INDEX_FILE, source->dir);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    uint8_t header[INDEX_HEADER_SIZE];
    uint64_t generation;
    bool was_indexed = source->indexed;
    source->indexed = fd >= 0 && pread(fd, header, sizeof header, 0) == sizeof header &&
                      index_parse_header((struct bytes){header, sizeof header}, &generation);
    if (source->indexed) {
        if (!was_indexed)
            source->listing_due_ms = round->now_ms + INDEXED_LISTING_MS;
        if (generation != source->cursor.generation || source->cursor.offset < sizeof header)
            source->cursor = (struct cursor){
                .version = CURSOR_VERSION, .generation = generation, .offset = sizeof header};
        for (size_t total = 0; total < INDEX_SIZE_LIMIT && read_index_chunk(source, fd, round);)
            total += INDEX_CHUNK;
    }
    if (fd >= 0)
        close(fd);
}

/* A peer that has started anew counts from 0 again. */
static bool cursor_fits(const struct cursor *cursor, const struct names *names) {
    for (size_t i = names->count; i-- > 0;) {
        uint32_t id;
        if (naming_id(names->items[i], &id) && id + 1 == cursor->next_id)
            return !cursor->last_name || cursor->last_name == hash_of_name(names->items[i], 0);
    }
    return false;
}

static void read_queue(struct source *source, const struct names *names, struct round *round) {
    if (!source->indexed && !cursor_fits(&source->cursor, names))
        source->cursor.next_id = 0;
    for (size_t i = 0; i < names->count && !round->ended; i++) {
        uint32_t id;
        if (naming_id(names->items[i], &id))
            read_entry(source, names->items[i], id, false, round);
    }
}

/* Names here have no order, and a file may grow or be replaced. */
static void read_foreign(struct source *source, const struct names *names, struct round *round) {
    for (size_t i = 0; i < names->count && !round->ended; i++) {
        char *path = xformat("%s/%s", source->inputs_dir, names->items[i]);
        struct stat info = {0};
        stat(path, &info);
        free(path);
        uint64_t version[] = {(uint64_t)info.st_size, (uint64_t)info.st_mtim.tv_sec,
                              (uint64_t)info.st_mtim.tv_nsec};
        uint64_t key =
            XXH3_64bits_withSeed(version, sizeof version, key_of(source, names->items[i]));
        if (seen_has(round->seen, key))
            continue;
        source->listing_is_final = false;
        if (import(source, names->items[i], source->cursor.next_id, round)) {
            seen_add(round->seen, key);
            source->cursor.next_id++;
        }
    }
}

static void read_listing(struct source *source, struct round *round) {
    struct stat info;
    if (round->now_ms < source->listing_due_ms || stat(source->inputs_dir, &info) != 0)
        return;
    bool unchanged = info.st_mtim.tv_sec == source->listed_time.tv_sec &&
                     info.st_mtim.tv_nsec == source->listed_time.tv_nsec;
    struct names names;
    if ((unchanged && source->listing_is_final) || !dir_list(source->inputs_dir, &names))
        return;
    /* File times are coarse: a file can follow a listing within the same tick. So
     * only a second listing under one time is final. */
    source->listed_time = info.st_mtim;
    source->listing_is_final = unchanged;
    source->listing_due_ms = source->indexed ? round->now_ms + INDEXED_LISTING_MS : 0;
    if (source->dir)
        read_queue(source, &names, round);
    else
        read_foreign(source, &names, round);
    names_free(&names);
}

static void settle(struct source *source, const struct source *before, struct round *round) {
    uint64_t began = monotonic_ns();
    if (!round->sink->settle(round->sink->context)) {
        *source = *before;
        seen_clear(round->seen);
        round->ended = true;
    }
    round->importing_ns += monotonic_ns() - began;
}

void source_read(struct source *source, struct round *round) {
    struct source before = *source;
    round->offered = false;
    if (source->dir)
        read_index(source, round);
    if (!round->ended)
        read_listing(source, round);
    if (round->offered)
        settle(source, &before, round);
}
