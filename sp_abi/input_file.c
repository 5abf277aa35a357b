#include "sp_abi/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int sp_spare_descriptor(int fd) {
    int spare = fcntl(fd, F_DUPFD_CLOEXEC, 200);
    return spare >= 0 ? spare : fcntl(fd, F_DUPFD_CLOEXEC, 3);
}

static bool write_from_start(int fd, const char *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, data + done, size - done, (off_t)done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? written : 0;
    }
    return true;
}

static bool create(struct sp_input_file *file) {
    if (file->fd >= 0)
        close(file->fd);
    if (!file->never_unlink)
        unlink(file->path);
    int fd = open(file->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    file->fd = fd < 0 ? -1 : sp_spare_descriptor(fd);
    if (fd >= 0)
        close(fd);
    return file->fd >= 0 && fstat(file->fd, &file->opened) == 0;
}

bool sp_input_file_write(struct sp_input_file *file, const void *data, size_t size) {
    if (!file->path)
        return write_from_start(file->fd, data, size) && ftruncate(file->fd, (off_t)size) == 0 &&
               lseek(file->fd, 0, SEEK_SET) == 0;
    struct stat now;
    if (file->fd < 0 || stat(file->path, &now) != 0 || now.st_ino != file->opened.st_ino ||
        now.st_mode != file->opened.st_mode)
        return create(file) && write_from_start(file->fd, data, size);
    return write_from_start(file->fd, data, size) &&
           (now.st_size <= (off_t)size || ftruncate(file->fd, (off_t)size) == 0);
}
