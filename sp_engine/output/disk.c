#include "sp_engine/output/disk.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void disk_fail(const char *action, const char *dir, const char *name) {
    bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    die("Cannot %s '%s%s%s': %s.\n    %s", action, dir, *name ? "/" : "", name, strerror(errno),
        full ? "All that was saved before is intact. Make room, then resume with -i -."
             : "Give -o a folder that you can write to, and leave it in place during the run.");
}

bool disk_has(const char *dir, const char *name) {
    char *path = xformat("%s/%s", dir, name);
    struct stat info;
    bool found = lstat(path, &info) == 0;
    free(path);
    return found;
}

void disk_make_dir(const char *dir, const char *name) {
    char *path = xformat("%s/%s", dir, name);
    if (!dir_make(path))
        disk_fail("create the folder", dir, name);
    free(path);
}

void disk_move(const char *from_dir, const char *from_name, const char *dir, const char *name) {
    char *from = xformat("%s/%s", from_dir, from_name), *to = xformat("%s/%s", dir, name);
    if (rename(from, to) != 0)
        disk_fail("move", from_dir, from_name);
    free(from);
    free(to);
}

void disk_replace(const char *dir, const char *name, struct bytes content) {
    char *path = xformat("%s/%s", dir, name);
    if (!file_replace(path, content.data, content.size))
        disk_fail("write", dir, name);
    free(path);
}

/* Opens and closes each time: over NFS, others see the bytes only after a close. */
void disk_append(const char *dir, const char *name, struct bytes content) {
    char *path = xformat("%s/%s", dir, name);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 || !write_all(fd, content.data, content.size) || close(fd) != 0)
        disk_fail("write", dir, name);
    free(path);
}

void disk_remove(const char *dir, const char *name) {
    char *path = xformat("%s/%s", dir, name);
    if (unlink(path) != 0 && errno != ENOENT)
        disk_fail("remove", dir, name);
    free(path);
}

void disk_sweep(const char *dir) {
    FTS *tree =
        fts_open((char *[]){(char *)dir, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree)
        return;
    for (FTSENT *entry; (entry = fts_read(tree));)
        if (fnmatch(".partial.+([0-9])", entry->fts_name, FNM_EXTMATCH) == 0)
            unlink(entry->fts_path);
        else if (entry->fts_level >= 2)
            fts_set(tree, entry, FTS_SKIP);
    fts_close(tree);
}

FILE *draft_begin(struct draft *draft) {
    return draft->stream = must(open_memstream(&draft->text, &draft->size));
}

void draft_replace(struct draft *draft, const char *dir, const char *name) {
    fclose(draft->stream);
    disk_replace(dir, name, (struct bytes){must(draft->text), draft->size});
    free(draft->text);
}

struct bytes text_bytes(const char *text) {
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}
