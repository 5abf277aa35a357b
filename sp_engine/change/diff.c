#include "sp_engine/change/diff.h"

#include "sp_base/alloc.h"
#include "sp_engine/change/diff_names.h"
#include "sp_engine/change/diff_series.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DIFF_LIMIT ((size_t)DIFF_LIMIT_MB << 20)

/* mmap() refuses a length of zero. */
static size_t room_for_fates(const struct change *change) {
    return change->fate_count + 1;
}

static void share_fates(struct change *change) {
    for (size_t i = 0; i < change->file_count; i++) {
        change->files[i].first_fate = change->fate_count;
        change->fate_count += change->files[i].after.line_count;
    }
    void *room = mmap(NULL, room_for_fates(change), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    change->fates = must(room == MAP_FAILED ? NULL : room);
}

struct change *diff_read(const uint8_t *data, size_t size, char **error) {
    struct sections sections = {0};
    struct change *change = NULL;
    *error = sections_parse(&sections, data, size);
    if (!*error) {
        change = xcalloc(1, sizeof *change);
        sections_drop_prefixes(&sections);
        sections_join(&sections, change);
        share_fates(change);
    }
    sections_free(&sections);
    return change;
}

static struct change *read_stream(FILE *stream, char **error) {
    /* Pages that the diff does not fill are never touched, and so cost nothing. */
    uint8_t *data = xrealloc(NULL, DIFF_LIMIT + 1, 1);
    size_t size = fread(data, 1, DIFF_LIMIT + 1, stream);
    struct change *change = NULL;
    if (ferror(stream))
        *error = xformat("%s.\n    Give a file that holds a diff.", strerror(errno));
    else if (size > DIFF_LIMIT)
        *error = xformat("it is larger than the limit of %d MB.\n    Leave out what is not source "
                         "code: git diff BASE HEAD -- '*.c' '*.h'",
                         DIFF_LIMIT_MB);
    else
        change = diff_read(data, size, error);
    free(data);
    return change;
}

struct change *diff_load(const char *path, char **error) {
    bool is_stdin = strcmp(path, "-") == 0;
    if (is_stdin && isatty(STDIN_FILENO)) {
        *error = xstrdup("stdin is a terminal.\n    Pipe the diff in, or name its file.");
        return NULL;
    }
    FILE *stream = is_stdin ? stdin : fopen(path, "rbe");
    if (!stream) {
        *error =
            xformat("%s.\n    Check the path, and that the step which writes the diff has run.",
                    strerror(errno));
        return NULL;
    }
    struct change *change = read_stream(stream, error);
    if (!is_stdin)
        fclose(stream);
    return change;
}

void diff_free(const struct change *change) {
    if (!change)
        return;
    for (size_t i = 0; i < change->file_count; i++)
        changed_file_free(&change->files[i]);
    munmap(change->fates, room_for_fates(change));
    free(change->files);
    free((void *)change);
}
