#include "sp_engine/tool/inputs.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/tool/provenance.h"
#include "sp_engine/tool/runner.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

struct listing {
    struct sized_path {
        char *path;
        off_t size;
    } * files;
    size_t count, capacity;
};

static int shortest_first(const void *left, const void *right) {
    const struct sized_path *a = left, *b = right;
    return a->size != b->size ? ORDER(a->size, b->size) : strcmp(a->path, b->path);
}

static void list_folder(struct listing *listing, const char *dir) {
    struct names paths;
    if (!dir_walk(dir, &paths))
        die("Cannot read the input folder '%s': %s.\n  Check the value of -i.", dir,
            strerror(errno));
    for (size_t i = 0; i < paths.count; i++) {
        struct stat info;
        if (stat(paths.items[i], &info) != 0 || !info.st_size)
            continue;
        listing->files =
            grow(listing->files, &listing->capacity, listing->count + 1, sizeof *listing->files);
        listing->files[listing->count++] =
            (struct sized_path){xstrdup(paths.items[i]), info.st_size};
    }
    names_free(&paths);
}

static void list_shelf(struct listing *listing, const char *instance, const char *shelf) {
    char *dir = xformat("%s/%s", instance, shelf);
    if (disk_has(instance, shelf))
        list_folder(listing, dir);
    free(dir);
}

struct names inputs_find(struct string_list dirs, bool with_crashes) {
    struct listing listing = {0};
    for (size_t i = 0; i < dirs.count; i++) {
        struct names instances = provenance_instances(dirs.items[i]);
        if (!instances.count)
            list_folder(&listing, dirs.items[i]);
        for (size_t k = 0; k < instances.count; k++) {
            list_shelf(&listing, instances.items[k], "queue");
            if (with_crashes)
                list_shelf(&listing, instances.items[k], "crashes");
        }
        names_free(&instances);
    }
    if (!listing.count)
        die("'%s' holds no input.\n  Give -i a folder with at least one file that is not empty.",
            dirs.items[0]);
    qsort(listing.files, listing.count, sizeof *listing.files, shortest_first);
    struct names paths = {xcalloc(listing.count, sizeof(char *)), listing.count};
    for (size_t i = 0; i < paths.count; i++)
        paths.items[i] = listing.files[i].path;
    free(listing.files);
    return paths;
}

static int by_last_part(const void *left, const void *right, void *context) {
    char *const *paths = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = strcmp(basename(paths[a]), basename(paths[b]));
    return order ? order : ORDER(a, b);
}

static char *distinct_path(const char *dir, const char *input) {
    const char *name = basename(input), *suffix = runner_suffix_in(name);
    const char *dot = *suffix ? suffix - 1 : name + strlen(name);
    int stem = (int)MIN((size_t)(dot - name), NAME_MAX - sizeof ",0123456789abcdef" - strlen(dot));
    return xformat("%s/%.*s,%016llx%s", dir, stem, name,
                   (unsigned long long)XXH64(input, strlen(input), 0), dot);
}

struct names inputs_output_paths(const char *dir, const struct names *inputs) {
    struct names outputs = {xcalloc(inputs->count, sizeof(char *)), inputs->count};
    size_t *order = xcalloc(inputs->count, sizeof *order);
    for (size_t i = 0; i < inputs->count; i++)
        order[i] = i;
    qsort_r(order, inputs->count, sizeof *order, by_last_part, inputs->items);
    for (size_t i = 0; i < inputs->count; i++) {
        const char *path = inputs->items[order[i]], *name = basename(path);
        bool taken = i && strcmp(name, basename(inputs->items[order[i - 1]])) == 0;
        outputs.items[order[i]] = taken ? distinct_path(dir, path) : xformat("%s/%s", dir, name);
    }
    free(order);
    return outputs;
}
