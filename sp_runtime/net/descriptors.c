#include "sp_runtime/net/descriptors.h"

#include "sp_abi/input_file.h"
#include "sp_runtime/net/gauges.h"
#include "sp_runtime/net/kernel.h"
#include "sp_runtime/net/processes.h"
#include "sp_runtime/net/queues.h"

#include <poll.h>
#include <sys/ioctl.h>

#define PIPE_BYTES 65536

static struct {
    int null, end; /* No object has a number from the latter on. */
    struct descriptor {
        sp_ref object;
        uint8_t life;
        bool closes_on_exec, is_hidden, is_quiet;
    } all[SP_FD_LIMIT];
} self;

static struct descriptor *descriptor_at(long fd) {
    return (unsigned)fd < SP_FD_LIMIT ? &self.all[(unsigned)fd] : NULL;
}

struct sp_object *sp_object_of(long fd) {
    struct descriptor *descriptor = descriptor_at(fd);
    return descriptor && descriptor->object ? sp_object_at(descriptor->object) : NULL;
}

uint32_t sp_descriptor_life(long fd) {
    return descriptor_at(fd) ? descriptor_at(fd)->life : 0;
}

int sp_descriptor_hide(int fd) {
    int spare = sp_spare_descriptor(fd);
    SP_RAW(close, fd);
    if (descriptor_at(spare))
        descriptor_at(spare)->is_hidden = true;
    return spare;
}

static void attach(int fd, struct sp_object *object, bool closes_on_exec) {
    self.all[fd].object = object->ref;
    self.all[fd].closes_on_exec = closes_on_exec;
    self.end = fd < self.end ? self.end : fd + 1;
    object->holders |= sp_process_bit();
}

static void detach(long fd) {
    struct sp_object *object = sp_object_of(fd);
    struct descriptor *descriptor = descriptor_at(fd);
    if (descriptor)
        *descriptor = (struct descriptor){.life = descriptor->life % UINT8_MAX + 1};
    for (int other = 0; object && other < self.end; other++)
        if (self.all[other].object == object->ref)
            return;
    if (object) {
        object->holders &= ~sp_process_bit();
        sp_object_release(object);
    }
}

static long attach_new(long fd, struct sp_object *object, long flags) {
    if (fd >= 0 && (fd >= SP_FD_LIMIT || !object)) {
        SP_KERNEL(close, fd);
        fd = -EMFILE;
    }
    if (fd >= 0) {
        object->is_nonblocking |= !!(flags & O_NONBLOCK);
        attach((int)fd, object, flags & O_CLOEXEC);
    } else if (object) {
        sp_object_release(object);
    }
    return fd;
}

long sp_descriptor_new(struct sp_object *object, long flags) {
    return attach_new(SP_KERNEL(fcntl, self.null, F_DUPFD, 0), object, flags);
}

long sp_descriptor_cover(long fd, enum sp_kind kind, long flags) {
    return fd < 0 ? fd : attach_new(fd, sp_object_new(kind), flags);
}

/* Stdin is like a terminal at which nobody types. At its end, many a program would stop or spin. */
void sp_descriptors_simulate(void) {
    self.null = sp_descriptor_hide((int)SP_RAW(openat, AT_FDCWD, "/dev/null", O_RDWR));
    struct sp_object *keyboard = sp_object_new(SP_STREAM);
    keyboard->cannot_write = true;
    attach(STDIN_FILENO, keyboard, false);
}

long sp_descriptor_close(long fd) {
    if (descriptor_at(fd) && descriptor_at(fd)->is_hidden)
        return -EBADF;
    detach(fd);
    return SP_KERNEL(close, fd);
}

unsigned sp_descriptor_poll_real(int fd) {
    struct descriptor *descriptor = descriptor_at(fd);
    struct pollfd wish = {.fd = fd, .events = POLLIN | POLLOUT};
    if (descriptor && descriptor->is_quiet)
        return POLLOUT;
    SP_RAW(poll, &wish, 1, 0);
    if (descriptor)
        descriptor->is_quiet = wish.revents == POLLOUT;
    return (unsigned short)wish.revents;
}

long sp_descriptor_use_real(struct sp_call *call) {
    descriptor_at(call->arg[0])->is_quiet = false;
    return sp_call_make(call);
}

void sp_descriptors_share(uint64_t child) {
    for (struct sp_object *object = NULL; (object = sp_object_after(object));)
        object->holders |= object->holders & sp_process_bit() ? child : 0;
}

void sp_descriptors_drop_all(void) {
    for (int fd = 0; fd < self.end; fd++)
        if (self.all[fd].object)
            detach(fd);
}

static long duplicate(struct sp_call *call, long replaced, bool closes_on_exec) {
    struct sp_object *object = sp_object_of(call->arg[0]);
    if (descriptor_at(replaced) && descriptor_at(replaced)->is_hidden)
        return -EBUSY;
    long fd = sp_kernel_call(call);
    if (fd < 0 || fd == (int)call->arg[0])
        return fd;
    detach(fd);
    return object ? attach_new(fd, object, closes_on_exec ? O_CLOEXEC : 0) : fd;
}

/* No other process can run while one holds a lock, unless it waits meanwhile. */
static long serve_fcntl(struct sp_call *call, struct sp_object *object) {
    int command = (int)call->arg[1];
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return duplicate(call, -1, command == F_DUPFD_CLOEXEC);
    if (command == F_GETLK || command == F_OFD_GETLK) {
        ((struct flock *)SP_ARG(2))->l_type = F_UNLCK;
        return 0;
    }
    if (command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
        command == F_OFD_SETLKW)
        return 0;
    if (!object)
        return SP_NOT_MINE;
    struct descriptor *descriptor = descriptor_at(call->arg[0]);
    bool is_pipe = object->kind == SP_STREAM && !object->type;
    switch (command) {
    case F_GETFD:
        return descriptor->closes_on_exec;
    case F_SETFD:
        descriptor->closes_on_exec = call->arg[2] & FD_CLOEXEC;
        return 0;
    case F_GETFL:
        return (!is_pipe              ? O_RDWR
                : object->cannot_read ? O_WRONLY
                                      : O_RDONLY) |
               (object->is_nonblocking ? O_NONBLOCK : 0);
    case F_SETFL:
        object->is_nonblocking = call->arg[2] & O_NONBLOCK;
        return 0;
    case F_GETPIPE_SZ:
    case F_SETPIPE_SZ:
        return PIPE_BYTES;
    default:
        return 0;
    }
}

static long serve_ioctl(struct sp_call *call, struct sp_object *object) {
    const struct sp_chunk *first = sp_queue_first(object);
    switch ((unsigned)call->arg[1]) {
    case FIONBIO:
        object->is_nonblocking = *(const int *)SP_ARG(2);
        return 0;
    case FIOCLEX:
    case FIONCLEX:
        descriptor_at(call->arg[0])->closes_on_exec = (unsigned)call->arg[1] == FIOCLEX;
        return 0;
    case FIONREAD:
        *(int *)SP_ARG(2) =
            (int)(object->kind == SP_DATAGRAMS && first ? first->size : object->queued);
        return 0;
    case TIOCOUTQ:
    case SIOCATMARK:
        return *(int *)SP_ARG(2) = 0;
    case FIOASYNC:
    case FIOSETOWN:
    case SIOCSPGRP:
        return 0;
    default:
        return object->type ? sp_kernel_ask_of_interface(call) : -ENOTTY;
    }
}

static long describe(const struct sp_object *object, struct stat *answer) {
    sp_zero(answer, sizeof *answer);
    answer->st_mode = (object->type ? S_IFSOCK : object->kind == SP_STREAM ? S_IFIFO : 0) | 0600;
    answer->st_ino = object->ref;
    answer->st_nlink = 1;
    answer->st_blksize = 4096;
    return 0;
}

static bool is_empty(const char *path) {
    return !path || !*path;
}

static long open_path(struct sp_call *call, const char *path, long flags) {
    const char *gauge = sp_gauges_redirect(path);
    if (gauge != path)
        return SP_KERNEL(open, gauge, flags);
    bool is_random =
        path && (sp_same_text(path, "/dev/urandom") || sp_same_text(path, "/dev/random"));
    return is_random ? sp_descriptor_cover(sp_kernel_call(call), SP_RANDOM, flags) : SP_NOT_MINE;
}

long sp_descriptors_serve(struct sp_call *call) {
    struct sp_object *object = sp_object_of(call->arg[0]);
    bool is_unreal = object && object->kind < SP_RANDOM;
    switch (call->number) {
    case SYS_open:
        return open_path(call, SP_ARG(0), call->arg[1]);
    case SYS_openat:
        return open_path(call, SP_ARG(1), call->arg[2]);
    case SYS_close:
        return sp_descriptor_close((int)call->arg[0]);
    case SYS_dup:
        return duplicate(call, -1, false);
    case SYS_dup2:
        return duplicate(call, call->arg[1], false);
    case SYS_dup3:
        return duplicate(call, call->arg[1], call->arg[2] & O_CLOEXEC);
    case SYS_fcntl:
        return serve_fcntl(call, object);
    case SYS_flock:
        return 0;
    case SYS_ioctl:
        return object ? serve_ioctl(call, object) : SP_NOT_MINE;
    case SYS_fstat:
        return is_unreal ? describe(object, SP_ARG(1)) : SP_NOT_MINE;
    case SYS_newfstatat:
        return is_unreal && is_empty(SP_ARG(1)) ? describe(object, SP_ARG(2)) : SP_NOT_MINE;
    case SP_CALL_STATX:
        return is_unreal && is_empty(SP_ARG(1)) ? -ENOSYS : SP_NOT_MINE;
    case SYS_lseek:
    case SYS_pread64:
    case SYS_pwrite64:
        return is_unreal ? -ESPIPE : SP_NOT_MINE;
    case SYS_fchmod:
    case SYS_fchown:
        return object ? 0 : SP_NOT_MINE;
    case SP_CALL_CLOSE_RANGE:
    case SP_CALL_OPENAT2:
    case SP_CALL_IO_URING_SETUP:
    case SYS_splice:
    case SYS_vmsplice:
    case SYS_tee:
        return -ENOSYS; /* Programs have another way, for older kernels. */
    default:
        return SP_NOT_MINE;
    }
}
