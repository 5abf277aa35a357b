/* diff.h: reads a unified diff, as git, diff -u or quilt writes it, into a struct change.
 *
 * Only files with a changed line are listed, so binary files, changes of mode and plain renames are
 * not. A file that several commits change is listed once, with the line numbers that it has before
 * the first and after the last. Every fate starts as FATE_NOT_BUILT. */
#ifndef SP_ENGINE_CHANGE_DIFF_H
#define SP_ENGINE_CHANGE_DIFF_H

#include "sp_engine/change/change.h"

#define DIFF_LIMIT_MB 64

/* Both return NULL for what cannot be used, with `*error` set to the line, the cause and the cure,
 * for the caller to free. An empty diff gives a change without files. */
struct change *diff_read(const uint8_t *data, size_t size, char **error);

/* `path` may be a pipe, or "-" for stdin. `*error` does not name it. */
struct change *diff_load(const char *path, char **error);

void diff_free(const struct change *change); /* Accepts NULL. */

#endif
