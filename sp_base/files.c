#include "sp_base/files.h"

#include "sp_base/alloc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static uint8_t *read_open_file(int fd, size_t limit, size_t *size, bool *cut) {
    struct stat info;
    if (fstat(fd, &info) != 0)
        return NULL;
    if (!S_ISREG(info.st_mode)) {
        errno = S_ISDIR(info.st_mode) ? EISDIR : EINVAL;
        return NULL;
    }
    bool longer = (uint64_t)info.st_size > limit;
    if (longer && !cut) {
        errno = EFBIG;
        return NULL;
    }
    if (cut)
        *cut = longer;
    size_t wanted = longer ? limit : (size_t)info.st_size;
    uint8_t *data = xrealloc(NULL, wanted + 1, 1);
    for (*size = 0; *size < wanted;) {
        ssize_t got = read(fd, data + *size, wanted - *size);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR) {
            free(data);
            return NULL;
        }
        *size += got > 0 ? (size_t)got : 0;
    }
    data[*size] = 0;
    return data;
}

uint8_t *file_read(const char *path, size_t limit, size_t *size, bool *cut) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    uint8_t *data = read_open_file(fd, limit, size, cut);
    int cause = errno;
    close(fd);
    errno = cause;
    return data;
}

bool write_all(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)data + done, size - done);
        if (put < 0 && errno != EINTR)
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

bool file_replace(const char *path, const void *data, size_t size) {
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash - path) + 1 : 0;
    char *partial = xformat("%.*s.partial.%ld", folder_length, path, (long)getpid());
    int fd = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool done = fd >= 0 && write_all(fd, data, size);
    done = (fd < 0 || close(fd) == 0) && done && rename(partial, path) == 0;
    int cause = errno;
    if (!done)
        unlink(partial);
    free(partial);
    errno = cause;
    return done;
}

bool dir_make(const char *path) {
    char *copy = xstrdup(path);
    for (char *at = copy + (*copy != 0); (at = strchr(at, '/')); at++) {
        *at = 0;
        mkdir(copy, 0777); /* A failure here shows in the last step. */
        *at = '/';
    }
    free(copy);
    if (mkdir(path, 0777) == 0)
        return true;
    struct stat info;
    if (errno != EEXIST || stat(path, &info) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(info.st_mode);
}

void names_add(struct names *names, char *name) {
    names->items = xrealloc(names->items, names->count + 1, sizeof *names->items);
    names->items[names->count++] = name;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_names(struct names *names) {
    if (names->count)
        qsort(names->items, names->count, sizeof(char *), by_text);
}

bool dir_list(const char *path, struct names *names) {
    *names = (struct names){0};
    DIR *dir = opendir(path);
    if (!dir)
        return false;
    for (const struct dirent *entry; (entry = readdir(dir));)
        if (entry->d_name[0] != '.')
            names_add(names, xstrdup(entry->d_name));
    closedir(dir);
    sort_names(names);
    return true;
}

bool dir_walk(const char *path, struct names *paths) {
    *paths = (struct names){0};
    DIR *readable = opendir(path);
    if (!readable)
        return false;
    closedir(readable);
    char *roots[] = {(char *)path, NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return false;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F)
            names_add(paths, xstrdup(entry->fts_path));
    }
    fts_close(tree);
    sort_names(paths);
    return true;
}

void names_free(struct names *names) {
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    *names = (struct names){0};
}
