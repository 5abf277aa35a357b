#include "sp_engine/store/appender.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/store/sections.h"

#include <fcntl.h>
#include <unistd.h>

/* Small sections are gathered up to this size, to spare system calls. */
#define WRITE_SIZE (64 << 10)

static int open_file(const struct appender *file, int flags) {
    char *path = xformat("%s/%s", file->dir, file->name);
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK | flags, 0666);
    free(path);
    return fd;
}

static void check(const struct appender *file, bool done) {
    if (!done)
        disk_fail("write", file->dir, file->name);
}

void appender_create(struct appender *file) {
    file->fd = open_file(file, O_CREAT | O_TRUNC);
    check(file, file->fd >= 0);
    file->size = 0;
    appender_add(file,
                 (struct bytes){(uint8_t[CHECKPOINT_HEADER_SIZE]){0}, CHECKPOINT_HEADER_SIZE});
}

bool appender_reopen(struct appender *file) {
    file->fd = file->size ? open_file(file, 0) : -1;
    if (file->fd >= 0 && lseek(file->fd, 0, SEEK_END) == (off_t)file->size)
        return true;
    if (file->fd >= 0)
        close(file->fd);
    file->size = 0;
    return false;
}

static void flush(struct appender *file) {
    check(file, write_all(file->fd, file->waiting.data, file->waiting.size));
    file->waiting.size = 0;
}

void appender_add(struct appender *file, struct bytes sections) {
    file->size += sections.size;
    if (file->waiting.size + sections.size > WRITE_SIZE)
        flush(file);
    if (sections.size > WRITE_SIZE)
        check(file, write_all(file->fd, sections.data, sections.size));
    else
        pack_bytes(&file->waiting, sections.data, sections.size);
}

/* Over NFS, others see the bytes only after a close. So the file is closed before its header
 * promises them. */
void appender_commit(struct appender *file) {
    flush(file);
    free(file->waiting.data);
    file->waiting = (struct packer){0};
    check(file, close(file->fd) == 0);
    uint8_t header[CHECKPOINT_HEADER_SIZE];
    header_fill(header, file->size);
    int fd = open_file(file, 0);
    check(file, fd >= 0 && write_all(fd, header, sizeof header) && close(fd) == 0);
}
