#include "sp_engine/output/shelves.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/output/earlier.h"
#include "sp_engine/output/naming.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* Bounds the memory that one odd name among the crashes or hangs can cost. */
#define GAP_LIMIT 100000
#define NO_ID UINT32_MAX

struct found {
    uint32_t id;
    char *name;
};

const char *shelf_name(enum shelf shelf) {
    static const char *const names[SHELF_KINDS] = {"queue", "crashes", "hangs"};
    return names[shelf];
}

void shelf_add(struct shelf_names *names, char *name) {
    names->items = grow(names->items, &names->capacity, names->count + 1, sizeof(char *));
    names->items[names->count++] = name;
}

void shelf_free(struct shelf_names *names) {
    names_free(&(struct names){names->items, names->count});
}

static int by_id(const void *left, const void *right) {
    const struct found *a = left, *b = right;
    return a->id != b->id ? ORDER(a->id, b->id) : strcmp(a->name, b->name);
}

static bool is_file(const char *folder, const char *name) {
    char *path = xformat("%s/%s", folder, name);
    struct stat info;
    bool regular = stat(path, &info) == 0 && S_ISREG(info.st_mode);
    free(path);
    return regular;
}

/* The shelf's inputs in the order of their ids, each id once. The rest of the
 * queue's follow with NO_ID; beside the crashes, such files are the user's notes. */
static size_t find_inputs(const char *dir, const char *folder, enum shelf shelf,
                          const struct names *listed, struct found *found) {
    size_t count = 0;
    for (size_t i = 0; i < listed->count; i++) {
        struct found entry = {NO_ID, listed->items[i]};
        /* Some caches and file systems put another character in place of each colon. */
        bool renamed = strncmp(entry.name, "id", 2) == 0 && ispunct((unsigned char)entry.name[2]);
        bool wanted = naming_id(entry.name, &entry.id) || renamed || shelf == SHELF_QUEUE;
        if (wanted && is_file(folder, entry.name))
            found[count++] = entry;
        else if (shelf == SHELF_QUEUE)
            earlier_put_away(dir, folder, entry.name);
    }
    qsort(found, count, sizeof *found, by_id);
    for (size_t i = count; i-- > 1;)
        if (found[i].id == found[i - 1].id)
            found[i].id = NO_ID;
    qsort(found, count, sizeof *found, by_id);
    return count;
}

/* Never the name of a file that is there, which a rename would destroy. */
static char *renumbered(const char *folder, enum shelf shelf, uint32_t id, const char *name) {
    const char *rest = naming_id(name, &(uint32_t){0});
    char *fresh = rest && strlen(rest) < 240
                      ? xformat("id:%06" PRIu32 "%s", id, rest)
                      : naming_make(shelf, id, &(struct origin){.seed_name = name}, 0, NULL);
    for (unsigned copy = 2; strcmp(fresh, name) != 0 && disk_has(folder, fresh); copy++) {
        free(fresh);
        fresh = xformat("id:%06" PRIu32 ",copy:%u", id, copy);
    }
    return fresh;
}

struct shelf_names shelf_load(const char *dir, enum shelf shelf) {
    disk_make_dir(dir, shelf_name(shelf));
    char *folder = xformat("%s/%s", dir, shelf_name(shelf));
    struct names listed;
    if (!dir_list(folder, &listed))
        disk_fail("list", folder, "");
    struct found *found = xcalloc(listed.count + 1, sizeof *found);
    size_t count = find_inputs(dir, folder, shelf, &listed, found), renamed = 0;

    struct shelf_names names = {0};
    for (size_t i = 0; i < count; i++) {
        while (shelf != SHELF_QUEUE && names.count < found[i].id && found[i].id < GAP_LIMIT)
            shelf_add(&names, NULL);
        if (found[i].id == names.count) {
            shelf_add(&names, xstrdup(found[i].name));
            continue;
        }
        char *name = renumbered(folder, shelf, names.count, found[i].name);
        disk_move(folder, found[i].name, folder, name);
        shelf_add(&names, name);
        renamed++;
    }
    if (renamed)
        note("Files were taken from or added to '%s', so %zu were renumbered.", folder, renamed);
    free(found);
    names_free(&listed);
    free(folder);
    return names;
}
