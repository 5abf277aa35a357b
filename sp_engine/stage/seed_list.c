#include "sp_engine/stage/seed_list.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/output/earlier.h"
#include "sp_engine/output/index.h"
#include "sp_engine/session/import.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define RECORD_LIMIT (256U << 20)
#define AFLNET_QUEUE "replayable-queue"

struct maker {
    const struct options *options;
    const char *dir;
    bool resumed;
    uint64_t *hashes; /* Sorted; NULL if the folder has no record. */
    size_t hash_count;
    uint32_t files;
    struct seed_list list;
};

static uint8_t *read_record(const char *dir, const char *name, size_t *size) {
    char *path = xformat("%s/%s", dir, name);
    uint8_t *data = file_read(path, RECORD_LIMIT, size, NULL);
    free(path);
    return data;
}

static int by_value(const void *left, const void *right) {
    return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void load_hashes(struct maker *maker) {
    size_t size = 0;
    if (!maker->resumed)
        disk_replace(maker->dir, READ_SEEDS_FILE, text_bytes(""));
    if (!(maker->hashes = (uint64_t *)read_record(maker->dir, READ_SEEDS_FILE, &size)))
        return;
    maker->hash_count = size / sizeof(uint64_t);
    if (size % sizeof(uint64_t)) /* A kill cut the last one short. */
        disk_replace(maker->dir, READ_SEEDS_FILE,
                     (struct bytes){(uint8_t *)maker->hashes, size - size % sizeof(uint64_t)});
    qsort(maker->hashes, maker->hash_count, sizeof(uint64_t), by_value);
}

size_t seed_list_file_limit(const struct options *options) {
    return options->target.net.transport ? IMPORT_FILE_LIMIT + 1 : options->mutation.max_size;
}

/* A folder of AFL's, or of an earlier version, has no record, and mostly holds its seeds already.
 * They are recorded now, so that the next run can tell which are new. */
static bool is_old(const struct maker *maker, const char *path) {
    if (maker->hashes && !maker->hash_count)
        return false;
    size_t size;
    uint8_t *data = file_read(path, seed_list_file_limit(maker->options), &size, &(bool){false});
    if (!data)
        return false;
    uint64_t hash = index_hash((struct bytes){data, size});
    free(data);
    if (maker->hashes)
        return bsearch(&hash, maker->hashes, maker->hash_count, sizeof hash, by_value);
    disk_append(maker->dir, READ_SEEDS_FILE, (struct bytes){(const uint8_t *)&hash, sizeof hash});
    return true;
}

static void add(struct maker *maker, enum seed_kind kind, uint32_t id, const char *path) {
    struct seed_list *list = &maker->list;
    list->items = grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count++] = (struct seed){kind, id, .path = path ? xstrdup(path) : NULL};
    list->first += kind <= SEED_NEW;
}

/* Of an instance's folder only the queue is wanted, not its crashes and statistics. AFLNet keeps
 * a second queue, which has the bounds of the messages. */
static bool list_folder(const struct maker *maker, const char *dir, struct names *paths) {
    bool has_bounds = maker->options->target.net.transport && disk_has(dir, AFLNET_QUEUE);
    char *inner = xformat("%s/%s", dir, has_bounds ? AFLNET_QUEUE : "queue");
    bool is_instance = has_bounds || disk_has(dir, "fuzzer_stats") || disk_has(dir, "crashes");
    bool listed = (is_instance && dir_walk(inner, paths)) || dir_walk(dir, paths);
    free(inner);
    return listed;
}

static void add_folder(struct maker *maker, const char *dir) {
    struct names paths;
    if (maker->resumed && earlier_is_queue(maker->dir, dir))
        return;
    if (!list_folder(maker, dir, &paths))
        die("Cannot read the seed folder '%s': %s.\n"
            "  Give -i a folder that holds at least one small, valid input.",
            dir, strerror(errno));
    for (size_t i = 0; i < paths.count; i++) {
        uint32_t id = maker->files++;
        if (strcmp(basename(paths.items[i]), "README.txt") == 0)
            continue;
        bool old = is_old(maker, paths.items[i]);
        add(maker, old ? SEED_OLD : SEED_NEW, id, paths.items[i]);
        if (old && maker->options->ci)
            add(maker, SEED_CHECK, id, paths.items[i]);
    }
    names_free(&paths);
}

static void add_given_folders(struct maker *maker) {
    const struct string_list *dirs = &maker->options->seeds.dirs;
    struct draft draft;
    FILE *out = draft_begin(&draft);
    for (size_t i = 0; i < dirs->count; i++) {
        add_folder(maker, dirs->items[i]);
        char *path = realpath(dirs->items[i], NULL);
        fprintf(out, "%s%c", path ? path : "", 0);
        free(path);
    }
    draft_replace(&draft, maker->dir, UNREAD_SEEDS_FILE);
}

static void add_unread_folders(struct maker *maker) {
    size_t size = 0;
    char *text = (char *)read_record(maker->dir, UNREAD_SEEDS_FILE, &size);
    for (char *dir = text; text && dir < text + size; dir += strlen(dir) + 1) {
        if (access(dir, R_OK | X_OK) == 0)
            add_folder(maker, dir);
        else
            note(
                "The last run ended before all seeds in '%s' were read, and the folder is gone. To "
                "add the rest, name it with -i and set AFL_AUTORESUME=1.",
                dir);
    }
    free(text);
}

static int by_turn(const void *left, const void *right) {
    const struct seed *a = left, *b = right;
    return a->kind != b->kind ? ORDER(a->kind, b->kind) : ORDER(a->id, b->id);
}

static void shuffle_queue(struct seed_list *list, struct rng *rng) {
    size_t first = 0;
    while (first < list->count && list->items[first].kind != SEED_ENTRY)
        first++;
    for (size_t i = first; i < list->count && list->items[i].kind == SEED_ENTRY; i++) {
        struct seed *other = &list->items[first + rng_below(rng, i - first + 1)], seed = *other;
        *other = list->items[i];
        list->items[i] = seed;
    }
}

struct seed_list seed_list_make(const struct options *options, const struct output *output,
                                struct rng *rng) {
    struct totals earlier;
    struct maker maker = {options, output_dir(output), .resumed = output_resumed(output, &earlier)};
    load_hashes(&maker);
    if (options->seeds.must_resume)
        add_unread_folders(&maker);
    else
        add_given_folders(&maker);
    for (uint32_t id = 0; id < output_count(output, SHELF_CRASHES); id++)
        add(&maker, SEED_CRASH, id, NULL);
    for (uint32_t id = 0; id < output_count(output, SHELF_QUEUE); id++)
        add(&maker, SEED_ENTRY, id, NULL);
    if (maker.list.count)
        qsort(maker.list.items, maker.list.count, sizeof(struct seed), by_turn);
    if (rng)
        shuffle_queue(&maker.list, rng);
    free(maker.hashes);
    return maker.list;
}

struct ranked_seed {
    uint64_t turn, place;
    struct seed seed;
};

static int by_given_turn(const void *left, const void *right) {
    const struct ranked_seed *a = left, *b = right;
    return a->turn != b->turn ? ORDER(a->turn, b->turn) : ORDER(a->place, b->place);
}

void seed_list_order_queue(struct seed_list *list, const uint64_t *turns) {
    struct seed *waiting = list->items + list->first;
    size_t count = list->count - list->first;
    struct ranked_seed *ranked = xcalloc(count, sizeof *ranked);
    for (size_t i = 0; i < count; i++)
        ranked[i] = (struct ranked_seed){
            waiting[i].kind == SEED_ENTRY ? turns[waiting[i].id] : UINT64_MAX, i, waiting[i]};
    qsort(ranked, count, sizeof *ranked, by_given_turn);
    for (size_t i = 0; i < count; i++)
        waiting[i] = ranked[i].seed;
    free(ranked);
}

void seed_list_free(struct seed_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
}

void seed_list_mark_read(const struct output *output, const uint64_t *hashes, size_t count) {
    disk_append(output_dir(output), READ_SEEDS_FILE,
                (struct bytes){(const uint8_t *)hashes, count * sizeof *hashes});
}

void seed_list_mark_done(const struct output *output) {
    disk_remove(output_dir(output), UNREAD_SEEDS_FILE);
}
