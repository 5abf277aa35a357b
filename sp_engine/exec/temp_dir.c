#include "sp_engine/exec/temp_dir.h"

#include "sp_base/alloc.h"

#include <dirent.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENTRIES_IN_USE 16

char *temp_dir_make(void) {
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    char *pattern = xformat("%s/afl-sp.XXXXXX", parent);
    struct stat outer;
    char *path = stat(parent, &outer) == 0 && mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    /* A server that is started as root may go on as another user. */
    if (path && geteuid() == 0)
        chmod(path, outer.st_mode & ALLPERMS);
    free(pattern);
    return path;
}

bool temp_dir_is_littered(const char *path) {
    DIR *dir = opendir(path);
    size_t count = 0;
    while (dir && count <= ENTRIES_IN_USE && readdir(dir))
        count++;
    if (dir)
        closedir(dir);
    return count > ENTRIES_IN_USE;
}

void temp_dir_empty(const char *path) {
    FTS *walk =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_XDEV | FTS_NOSTAT, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_info != FTS_D)
            remove(entry->fts_accpath);
    if (walk)
        fts_close(walk);
}

void temp_dir_remove(const char *path) {
    temp_dir_empty(path);
    rmdir(path);
}
