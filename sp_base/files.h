/* files.h: whole files and folders. On failure these set errno and leave the
 * message to the caller, who knows the cure. */
#ifndef SP_BASE_FILES_H
#define SP_BASE_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns up to `limit` bytes of a regular file, followed by a NUL, for the
 * caller to free; or NULL. A longer file fails with EFBIG, unless `cut` is given,
 * which then says whether there was more. Never blocks on a pipe. */
uint8_t *file_read(const char *path, size_t limit, size_t *size, bool *cut);

/* Writes under a dot-name beside `path`, then renames: readers, and a later run
 * after a kill, see the old content or the new, never a part. */
bool file_replace(const char *path, const void *data, size_t size);

/* Carries on after signals and short writes. */
bool write_all(int fd, const void *data, size_t size);

/* Like mkdir -p. */
bool dir_make(const char *path);

struct names {
    char **items;
    size_t count;
};

/* The names in a folder that do not begin with a dot, sorted by byte value. */
bool dir_list(const char *path, struct names *names);

/* The paths of the regular files in and below a folder, leaving out dot-names,
 * in a fixed order. Links are followed, except in a circle. */
bool dir_walk(const char *path, struct names *paths);

/* Takes over `name`. */
void names_add(struct names *names, char *name);
void names_free(struct names *names);

#endif
