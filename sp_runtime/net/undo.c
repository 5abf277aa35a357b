#include "sp_runtime/net/undo.h"

#define LOG_BYTES (64U << 20)
#define ALIGNMENT 8
#define LOOK_BACK 16

enum change { MADE, MOVED, KEPT };

/* Followed by the path, and then by the other path or the file's bytes. */
struct entry {
    enum change change;
    uint32_t previous, path_size, data_size;
    off_t start;
    struct stat file;
    char text[];
};

/* Places count from the start of this. An entry is there once `last` says so. */
static struct { uint32_t last; } * journal;

void sp_undo_open(void) {
    journal = sp_raw_memory(LOG_BYTES, MAP_SHARED | MAP_NORESERVE);
    if (!journal)
        sp_raw_exit(1);
}

static struct entry *entry_at(uint32_t place) {
    return (struct entry *)((uint8_t *)journal + place);
}

static char *data_of(struct entry *entry) {
    return entry->text + entry->path_size;
}

uint32_t sp_undo_mark(void) {
    return journal->last;
}

void sp_undo_forget(uint32_t mark) {
    journal->last = mark;
}

static struct entry *prepare(enum change change, const struct sp_path *path, uint64_t data_size) {
    struct entry *last = entry_at(journal->last);
    uint64_t end = journal->last ? (uint64_t)(data_of(last) + last->data_size - (char *)journal)
                                 : sizeof *journal;
    uint64_t place = (end + ALIGNMENT - 1) & -ALIGNMENT;
    if (place + sizeof *last + path->size + 1 + data_size > LOG_BYTES)
        return NULL;
    struct entry *entry = entry_at(place);
    entry->change = change;
    entry->previous = journal->last;
    entry->path_size = path->size + 1;
    entry->data_size = data_size;
    sp_copy(entry->text, path->text, entry->path_size);
    return entry;
}

static bool commit(const struct entry *entry) {
    if (entry)
        __atomic_store_n(&journal->last, (const char *)entry - (char *)journal, __ATOMIC_RELEASE);
    return entry;
}

bool sp_undo_making(const struct sp_path *path) {
    return commit(prepare(MADE, path, 0));
}

bool sp_undo_moving(const struct sp_path *from, const struct sp_path *to) {
    struct entry *entry = prepare(MOVED, from, to->size + 1);
    if (entry)
        sp_copy(data_of(entry), to->text, to->size + 1);
    return commit(entry);
}

struct sp_link sp_link_to(int fd) {
    struct sp_link link = {"self/fd/"};
    size_t end = sizeof "self/fd/";
    for (int rest = fd; rest >= 10; rest /= 10)
        end++;
    for (; end >= sizeof "self/fd/"; fd /= 10)
        link.text[--end] = (char)('0' + fd % 10);
    return link;
}

static bool read_bytes(struct entry *entry, int fd) {
    if (S_ISLNK(entry->file.st_mode)) {
        long size = SP_RAW(readlinkat, fd, "", data_of(entry), entry->data_size - 1);
        data_of(entry)[size > 0 ? size : 0] = 0;
        return size > 0;
    }
    long reader = SP_RAW(openat, sp_rt.proc, sp_link_to(fd).text, O_RDONLY);
    long size = SP_RAW(pread64, reader, data_of(entry), entry->data_size, entry->start);
    SP_RAW(close, reader);
    return size == entry->data_size;
}

bool sp_undo_keep(const struct sp_path *path, int fd, off_t start, off_t size) {
    struct stat file = {0};
    SP_RAW(fstat, fd, &file);
    size = S_ISLNK(file.st_mode) ? file.st_size + 1
           : S_ISREG(file.st_mode) && start < file.st_size
               ? (off_t)sp_least(size, file.st_size - start)
               : 0;
    struct entry *entry = prepare(KEPT, path, size);
    if (!entry)
        return false;
    entry->start = start;
    sp_copy(&entry->file, &file, sizeof file);
    return (!size || read_bytes(entry, fd)) && commit(entry);
}

/* Bytes beyond the size that the file had then are cut off in any case. */
bool sp_undo_has_kept(const struct stat *file, off_t start, off_t size) {
    uint32_t place = journal->last;
    for (int i = 0; place && i < LOOK_BACK; i++) {
        const struct entry *entry = entry_at(place);
        off_t left = entry->file.st_size - start;
        if (entry->change == KEPT && entry->file.st_ino == file->st_ino &&
            entry->file.st_dev == file->st_dev &&
            (left <= 0 || (start >= entry->start &&
                           start + (size < left ? size : left) <= entry->start + entry->data_size)))
            return true;
        place = entry->previous;
    }
    return false;
}

static void make_again(struct entry *entry) {
    mode_t mode = entry->file.st_mode;
    if (S_ISDIR(mode))
        SP_RAW(mkdirat, AT_FDCWD, entry->text, S_IRWXU);
    else if (S_ISLNK(mode))
        SP_RAW(symlinkat, data_of(entry), AT_FDCWD, entry->text);
    else
        SP_RAW(mknodat, AT_FDCWD, entry->text, mode | S_IWUSR, entry->file.st_rdev);
}

static void put_back(struct entry *entry) {
    const struct stat *then = &entry->file;
    const char *path = entry->text;
    struct stat now = {0};
    if (SP_RAW(newfstatat, AT_FDCWD, path, &now, AT_SYMLINK_NOFOLLOW) != 0) {
        make_again(entry);
        now.st_uid = ~then->st_uid;
    }
    if (S_ISREG(then->st_mode) && (entry->data_size || now.st_size != then->st_size)) {
        if (!(now.st_mode & S_IWUSR))
            SP_RAW(fchmodat, AT_FDCWD, path, now.st_mode |= S_IWUSR);
        long fd = SP_RAW(openat, AT_FDCWD, path, O_WRONLY | O_NOFOLLOW);
        SP_RAW(pwrite64, fd, data_of(entry), entry->data_size, entry->start);
        SP_RAW(ftruncate, fd, then->st_size);
        SP_RAW(close, fd);
    }
    if (now.st_uid != then->st_uid || now.st_gid != then->st_gid)
        SP_RAW(fchownat, AT_FDCWD, path, then->st_uid, then->st_gid, AT_SYMLINK_NOFOLLOW);
    if (now.st_mode != then->st_mode && !S_ISLNK(then->st_mode))
        SP_RAW(fchmodat, AT_FDCWD, path, then->st_mode & ALLPERMS);
    struct timespec times[] = {then->st_atim, then->st_mtim};
    SP_RAW(utimensat, AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

void sp_undo_all(void) {
    while (journal->last) {
        struct entry *entry = entry_at(journal->last);
        struct stat file;
        if (entry->change == KEPT)
            put_back(entry);
        else if (entry->change == MADE && SP_RAW(unlinkat, AT_FDCWD, entry->text, 0) != 0)
            SP_RAW(unlinkat, AT_FDCWD, entry->text, AT_REMOVEDIR);
        else if (entry->change == MOVED &&
                 SP_RAW(newfstatat, AT_FDCWD, entry->text, &file, AT_SYMLINK_NOFOLLOW) != 0)
            SP_RAW(renameat, AT_FDCWD, data_of(entry), AT_FDCWD, entry->text);
        journal->last = entry->previous;
    }
}
