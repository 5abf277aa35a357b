#include "sp_engine/exec/input_watch.h"

#include <stdint.h>
#include <sys/inotify.h>
#include <unistd.h>

/* Any read or mapping of a file in memory renews its time of access. On a disk that is often
 * switched off, but there the kernel tells of reads. */
struct input_watch input_watch_begin(const struct sp_input_file *file) {
    struct input_watch watch = {file, -1};
    if (!file->path) {
        futimens(file->fd, (struct timespec[]){{0}, {.tv_nsec = UTIME_OMIT}});
        return watch;
    }
    watch.events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    uint32_t reads = IN_ACCESS | IN_CLOSE | IN_ATTRIB | IN_MOVE_SELF;
    if (watch.events >= 0 && inotify_add_watch(watch.events, file->path, reads) < 0) {
        close(watch.events);
        watch.events = -1;
    }
    return watch;
}

bool input_watch_end(struct input_watch *watch) {
    const struct sp_input_file *file = watch->file;
    struct stat now;
    if (!file->path)
        return fstat(file->fd, &now) != 0 || now.st_atime || lseek(file->fd, 0, SEEK_CUR) != 0;
    if (watch->events < 0)
        return true;
    struct inotify_event event;
    bool touched = read(watch->events, &event, sizeof event) > 0;
    close(watch->events);
    return touched;
}
