#include "sp_abi/input_file.h"

#include "sp_abi/raw.h"

#include <fcntl.h>

int sp_spare_descriptor(int fd) {
    long spare = -EINVAL;
    /* As high as the limit on descriptors allows. */
    for (int least = 200; least >= 3 && spare < 0; least /= 2)
        spare = SP_RAW(fcntl, fd, F_DUPFD_CLOEXEC, least);
    return (int)spare;
}

static long write_from_start(int fd, const char *data, size_t size) {
    for (size_t done = 0; done < size;) {
        long written = SP_RAW(pwrite64, fd, data + done, size - done, done);
        if (written < 0 && written != -EINTR)
            return written;
        done += written > 0 ? written : 0;
    }
    return 0;
}

static long create(struct sp_input_file *file) {
    if (file->fd >= 0)
        SP_RAW(close, file->fd);
    if (!file->never_unlink)
        SP_RAW(unlinkat, AT_FDCWD, file->path);
    long fd = SP_RAW(openat, AT_FDCWD, file->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    file->fd = fd < 0 ? (int)fd : sp_spare_descriptor((int)fd);
    if (fd >= 0)
        SP_RAW(close, fd);
    return file->fd < 0 ? file->fd : SP_RAW(fstat, file->fd, &file->opened);
}

static long write_stream(int fd, const void *data, size_t size) {
    long error = write_from_start(fd, data, size);
    if (!error)
        error = SP_RAW(ftruncate, fd, size);
    return error ? error : SP_RAW(lseek, fd, 0, SEEK_SET);
}

static long write_path(struct sp_input_file *file, const void *data, size_t size) {
    struct stat now = {0};
    bool is_ours = file->fd >= 0 && SP_RAW(newfstatat, AT_FDCWD, file->path, &now) == 0 &&
                   now.st_ino == file->opened.st_ino && now.st_mode == file->opened.st_mode;
    long error = is_ours ? 0 : create(file);
    if (!error)
        error = write_from_start(file->fd, data, size);
    if (!error && is_ours && now.st_size > (off_t)size)
        error = SP_RAW(ftruncate, file->fd, size);
    return error;
}

int sp_input_file_write(struct sp_input_file *file, const void *data, size_t size) {
    return (int)-(file->path ? write_path(file, data, size) : write_stream(file->fd, data, size));
}
