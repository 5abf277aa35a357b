#include "sp_runtime/net/journal.h"

#include "sp_runtime/net/sharing.h"
#include "sp_runtime/net/undo.h"

#include <sys/uio.h>

#define LOG_LIMIT 32
#define LARGEST_FILE (UINT64_C(1) << 30)
#define ALL INT64_MAX
#define EXCHANGES 2 /* renameat2()'s flag. */
#define CALL_FCHMODAT2 452

static struct {
    uint32_t mark; /* As the call under way began. */
    bool may_create;
    uint32_t log_count;
    struct identity {
        dev_t device;
        ino_t inode;
    } logs[LOG_LIMIT];
    size_t root_size;
    char root[PATH_MAX];
} self;

void sp_journal_open(void) {
    sp_undo_open();
}

void sp_journal_note_log(const struct stat *file) {
    if (self.log_count < LOG_LIMIT)
        self.logs[self.log_count++] = (struct identity){file->st_dev, file->st_ino};
}

static bool find_path(long fd, struct sp_path *path) {
    size_t room = sizeof path->text - self.root_size - 1;
    long size =
        SP_RAW(readlinkat, sp_rt.proc, sp_link_to((int)fd).text, path->text + self.root_size, room);
    sp_copy(path->text, self.root, self.root_size);
    path->size = self.root_size + (size > 0 ? size : 0);
    path->text[path->size] = 0;
    return size > 0 && (size_t)size < room;
}

void sp_journal_note_root(const char *path) {
    struct sp_path root;
    long fd = SP_RAW(openat, AT_FDCWD, path, O_PATH | O_DIRECTORY);
    if (fd >= 0 && find_path(fd, &root))
        sp_copy(self.root, root.text, self.root_size = root.size);
    SP_RAW(close, fd);
}

static bool keep_open_file(long fd, off_t start, off_t size) {
    struct sp_path path;
    return find_path(fd, &path) && sp_undo_keep(&path, (int)fd, start, size);
}

/* What cannot be found cannot be changed either. */
static bool keep_file(long folder, const char *name, long flags, off_t size) {
    long fd = SP_RAW(openat, folder, name, O_PATH | (flags & O_NOFOLLOW));
    bool kept = fd < 0 || keep_open_file(fd, 0, size);
    SP_RAW(close, fd);
    return kept;
}

static bool keep_attributes(long folder, const char *name, long flags) {
    return !name || !*name
               ? keep_open_file(folder, 0, 0)
               : keep_file(folder, name, flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0, 0);
}

/* Gives the path of a name that is to come or go, and keeps the times of its folder. The path is
 * empty if there is no such folder. */
static bool keep_folder_of(long folder, const char *name, struct sp_path *path) {
    size_t size = 0;
    while (size < sizeof path->text - 1 && name[size])
        size++;
    while (size > 1 && name[size - 1] == '/')
        size--;
    size_t start = size;
    while (start && name[start - 1] != '/')
        start--;
    sp_copy(path->text, name, start);
    path->text[start] = 0;
    long fd = SP_RAW(openat, folder, start ? path->text : ".", O_PATH | O_DIRECTORY);
    bool kept = fd >= 0 && find_path(fd, path) && sp_undo_keep(path, (int)fd, 0, 0) &&
                path->size + size - start + 2 <= sizeof path->text;
    SP_RAW(close, fd);
    if (!kept)
        return path->size = 0, fd < 0;
    path->text[path->size++] = '/';
    sp_copy(path->text + path->size, name + start, size - start);
    path->text[path->size += size - start] = 0;
    return true;
}

static bool exists(long folder, const char *name, int flags) {
    struct stat file;
    return SP_RAW(newfstatat, folder, name, &file, flags) == 0;
}

static bool note_making(long folder, const char *name) {
    struct sp_path path;
    return exists(folder, name, AT_SYMLINK_NOFOLLOW) ||
           (keep_folder_of(folder, name, &path) && (!path.size || sp_undo_making(&path)));
}

static bool note_removal(long folder, const char *name) {
    struct sp_path path;
    return keep_folder_of(folder, name, &path) && keep_file(folder, name, O_NOFOLLOW, ALL);
}

static bool note_move(long from_folder, const char *from, long to_folder, const char *to) {
    struct sp_path old, new;
    return keep_folder_of(from_folder, from, &old) && keep_folder_of(to_folder, to, &new) &&
           keep_file(to_folder, to, O_NOFOLLOW, ALL) &&
           (!old.size || !new.size || sp_undo_moving(&old, &new));
}

/* Through a link that leads nowhere, a file is made under another name. So that is noted after. */
static bool note_opening(long folder, const char *name, long flags) {
    struct sp_path path;
    self.may_create = flags & O_CREAT && !exists(folder, name, 0);
    if (self.may_create)
        return keep_folder_of(folder, name, &path);
    return !(flags & O_TRUNC) || keep_file(folder, name, 0, ALL);
}

static bool is_log(const struct stat *file) {
    for (size_t i = 0; i < self.log_count; i++)
        if (self.logs[i].device == file->st_dev && self.logs[i].inode == file->st_ino)
            return true;
    return false;
}

static bool answer(struct sp_call *call, long result) {
    call->result = result;
    return false;
}

/* `start` is negative for the descriptor's own offset. */
static bool note_write(struct sp_call *call, long fd, off_t start, uint64_t size) {
    struct stat file = {0};
    if (SP_RAW(fstat, fd, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    if (is_log(&file) && call->number != SYS_mmap)
        return sp_rt.shared->control.real_files ||
               answer(call, size < LARGEST_FILE ? (long)size : 0);
    if (!file.st_nlink) {
        sp_sharing_note_write(&file);
        return true;
    }
    if (start < 0)
        start = SP_RAW(lseek, fd, 0, SEEK_CUR);
    if ((uint64_t)start > LARGEST_FILE)
        return answer(call, -EFBIG);
    size = sp_least(size, ALL);
    return sp_undo_has_kept(&file, start, (off_t)size) || keep_open_file(fd, start, (off_t)size) ||
           answer(call, -ENOSPC);
}

static uint64_t size_of_pieces(const struct iovec *pieces, unsigned count) {
    uint64_t size = 0;
    for (unsigned i = 0; i < count && i < UIO_MAXIOV; i++)
        size += pieces[i].iov_len;
    return size;
}

/* Returns false if a change could not be noted. */
static bool note_names(const struct sp_call *call) {
    const long *arg = call->arg;
    switch (call->number) {
    case SYS_open:
        return note_opening(AT_FDCWD, SP_ARG(0), arg[1]);
    case SYS_creat:
        return note_opening(AT_FDCWD, SP_ARG(0), O_CREAT | O_TRUNC);
    case SYS_openat:
        return note_opening(arg[0], SP_ARG(1), arg[2]);
    case SYS_mkdir:
    case SYS_mknod:
        return note_making(AT_FDCWD, SP_ARG(0));
    case SYS_mkdirat:
    case SYS_mknodat:
        return note_making(arg[0], SP_ARG(1));
    case SYS_link:
    case SYS_symlink:
        return note_making(AT_FDCWD, SP_ARG(1));
    case SYS_symlinkat:
        return note_making(arg[1], SP_ARG(2));
    case SYS_linkat:
        return note_making(arg[2], SP_ARG(3));
    case SYS_unlink:
    case SYS_rmdir:
        return note_removal(AT_FDCWD, SP_ARG(0));
    case SYS_unlinkat:
        return note_removal(arg[0], SP_ARG(1));
    case SYS_rename:
        return note_move(AT_FDCWD, SP_ARG(0), AT_FDCWD, SP_ARG(1));
    case SYS_renameat2:
    case SYS_renameat:
        return !(call->number == SYS_renameat2 && arg[4] & EXCHANGES) &&
               note_move(arg[0], SP_ARG(1), arg[2], SP_ARG(3));
    case SYS_truncate:
        return (uint64_t)arg[1] <= LARGEST_FILE && keep_file(AT_FDCWD, SP_ARG(0), 0, ALL);
    case SYS_chmod:
    case SYS_chown:
    case SYS_lchown:
    case SYS_utime:
    case SYS_utimes:
        return keep_file(AT_FDCWD, SP_ARG(0), call->number == SYS_lchown ? O_NOFOLLOW : 0, 0);
    case SYS_fchmod:
    case SYS_fchown:
        return keep_attributes(arg[0], NULL, 0);
    case SYS_fchmodat:
    case SYS_futimesat:
        return keep_attributes(arg[0], SP_ARG(1), 0);
    case SYS_utimensat:
    case CALL_FCHMODAT2:
        return keep_attributes(arg[0], SP_ARG(1), arg[3]);
    case SYS_fchownat:
        return keep_attributes(arg[0], SP_ARG(1), arg[4]);
    default:
        return true;
    }
}

bool sp_journal_before(struct sp_call *call) {
    const long *arg = call->arg;
    self.mark = sp_undo_mark();
    self.may_create = false;
    switch (call->number) {
    case SYS_write:
    case SYS_pwrite64:
        return note_write(call, arg[0], call->number == SYS_write ? -1 : arg[3], arg[2]);
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
        return note_write(call, arg[0], call->number == SYS_writev ? -1 : arg[3],
                          size_of_pieces(SP_ARG(1), arg[2]));
    case SYS_sendfile:
        return note_write(call, arg[0], -1, arg[3]);
    case SYS_mmap:
        return !(arg[2] & PROT_WRITE && arg[3] & MAP_SHARED) || arg[3] & MAP_ANONYMOUS ||
               note_write(call, arg[4], arg[5], arg[1]);
    case SYS_ftruncate:
        return arg[1] < 0 || note_write(call, arg[0], arg[1], ALL);
    case SYS_fallocate:
    case SYS_setxattr:
    case SYS_lsetxattr:
    case SYS_fsetxattr:
    case SYS_removexattr:
    case SYS_lremovexattr:
    case SYS_fremovexattr:
        return answer(call, -EOPNOTSUPP); /* As on many a file system. */
    case SYS_copy_file_range:
        return answer(call, -ENOSYS);
    default:
        if (note_names(call))
            return true;
        sp_undo_forget(self.mark);
        return answer(call, -ENOSPC);
    }
}

void sp_journal_after(const struct sp_call *call) {
    struct sp_path path;
    if (sp_call_failed(call))
        sp_undo_forget(self.mark);
    else if (self.may_create && find_path(call->result, &path))
        sp_undo_making(&path);
}

bool sp_journal_is_empty(void) {
    return !sp_undo_mark();
}

void sp_journal_undo(void) {
    sp_undo_all();
}
