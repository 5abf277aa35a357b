#include "sp_runtime/rewind/files.h"

#include "sp_runtime/rewind/descriptors.h"
#include "sp_runtime/rewind/input.h"

#include <sys/ioctl.h>

/* Older headers lack these. */
#define CALL_STATX 332
#define CALL_FACCESSAT2 439
#define GET_TERMIOS2 0x802c542a

/* A call, and what its handlers need to know besides. */
struct request {
    struct sp_call *call;
    uintptr_t stack;
    bool has_snapshot;
};

/* SP_SERVED if this run's input is in its real file, and the call may go ahead. */
static enum sp_verdict need_file(bool has_snapshot) {
    return !has_snapshot                 ? SP_NEEDS_SNAPSHOT
           : sp_input_reading()->is_real ? SP_SERVED
                                         : SP_NEEDS_FILE;
}

/* Whoever is told of this may read the input's file. */
static enum sp_verdict reach_outside(struct request request) {
    enum sp_verdict verdict = need_file(request.has_snapshot);
    return verdict == SP_SERVED ? sp_call_pass(request.call) : verdict;
}

/* A descriptor that cannot be tracked could not be closed again. */
static enum sp_verdict note_opened(enum sp_verdict verdict, long fd, enum sp_descriptor_kind kind) {
    if (verdict == SP_SERVED && fd >= 0 && !sp_descriptor_became((int)fd, kind))
        sp_abandon_run();
    return verdict;
}

static enum sp_verdict create(struct request request) {
    enum sp_verdict verdict = reach_outside(request);
    return note_opened(verdict, request.call->result, SP_FD_NEW);
}

static enum sp_verdict create_pair(struct request request, const int *pair) {
    enum sp_verdict verdict = reach_outside(request);
    for (int i = 0; i < 2 && verdict == SP_SERVED && !request.call->result; i++)
        note_opened(verdict, pair[i], SP_FD_NEW);
    return verdict;
}

static enum sp_verdict open_path(struct request request, int folder, long path, int flags) {
    if ((flags & O_ACCMODE) != O_RDONLY || flags & (O_CREAT | O_TRUNC))
        return create(request);
    enum sp_input_name name = sp_input_name(folder, sp_pointer(path));
    if (name == SP_INPUT_NAME && sp_input_serve_open(request.call, flags) == SP_SERVED)
        return SP_SERVED;
    if (name != SP_OTHER_NAME)
        return create(request);
    sp_call_pass(request.call);
    return note_opened(SP_SERVED, request.call->result, SP_FD_NEW);
}

/* `answer` is the place for a struct stat, if that is what the call gives. */
static enum sp_verdict look_at_path(struct request request, int folder, long path, long answer) {
    enum sp_input_name name = sp_input_name(folder, sp_pointer(path));
    if (name == SP_INPUT_NAME && answer &&
        sp_input_serve_stat(request.call, sp_pointer(answer), request.stack) == SP_SERVED)
        return SP_SERVED;
    return name == SP_OTHER_NAME ? sp_call_pass(request.call) : reach_outside(request);
}

/* Whether the call's descriptor is not, to the kernel, what the target takes it for. */
static bool has_stand_in(struct request request) {
    enum sp_descriptor_kind kind = sp_descriptor_kind((int)request.call->arg[0]);
    return kind == SP_FD_OURS ||
           (kind == SP_FD_INPUT && need_file(request.has_snapshot) != SP_SERVED);
}

static enum sp_verdict use_stand_in(struct request request) {
    if (sp_descriptor_kind((int)request.call->arg[0]) == SP_FD_OURS)
        return sp_call_answer(request.call, -EBADF);
    return request.has_snapshot ? sp_input_serve_use(request.call, request.stack)
                                : SP_NEEDS_SNAPSHOT;
}

static enum sp_verdict look(struct request request, bool moves) {
    int fd = (int)request.call->arg[0];
    if (has_stand_in(request))
        return use_stand_in(request);
    if (sp_descriptor_kind(fd) == SP_FD_UNKNOWN)
        return sp_call_refuse(request.call);
    if (moves)
        sp_descriptor_will_move(fd);
    return sp_call_pass(request.call);
}

static enum sp_verdict describe(struct request request, long answer) {
    if (sp_descriptor_kind((int)request.call->arg[0]) != SP_FD_SINK)
        return look(request, false);
    *(struct stat *)sp_pointer(answer) = *sp_descriptor_sink();
    return sp_call_answer(request.call, 0);
}

static enum sp_verdict write_out(struct request request) {
    struct sp_call *call = request.call;
    if (sp_descriptor_kind((int)call->arg[0]) != SP_FD_SINK)
        return reach_outside(request);
    bool is_plain = call->number == SYS_write && call->arg[2] >= 0 && call->arg[2] < 1 << 30;
    return is_plain ? sp_call_answer(call, call->arg[2]) : sp_call_pass(call);
}

/* For a call that may change the open file itself, which a rewind can undo only by closing it. */
static enum sp_verdict use_new(struct request request) {
    return sp_descriptor_kind((int)request.call->arg[0]) == SP_FD_NEW && request.has_snapshot
               ? reach_outside(request)
               : sp_call_refuse(request.call);
}

static enum sp_verdict close_descriptor(struct request request) {
    int fd = (int)request.call->arg[0];
    if (has_stand_in(request))
        return use_stand_in(request);
    if (!sp_descriptor_will_change(fd))
        return sp_call_refuse(request.call);
    sp_descriptor_became(fd, SP_FD_CLOSED);
    return sp_call_pass(request.call);
}

/* `replaced` is -1 if the kernel chooses the number. */
static enum sp_verdict duplicate(struct request request, int replaced) {
    struct sp_call *call = request.call;
    int fd = (int)call->arg[0];
    if (has_stand_in(request))
        return use_stand_in(request);
    if (sp_descriptor_kind(replaced) == SP_FD_INPUT && need_file(request.has_snapshot) != SP_SERVED)
        return need_file(request.has_snapshot);
    if (sp_descriptor_kind(fd) == SP_FD_UNKNOWN || !sp_descriptor_will_change(replaced))
        return sp_call_refuse(call);
    sp_descriptor_will_move(fd);
    sp_call_pass(call);
    return note_opened(SP_SERVED, call->result, sp_descriptor_kind(fd));
}

static enum sp_verdict control(struct request request) {
    struct sp_call *call = request.call;
    int fd = (int)call->arg[0];
    bool is_input = sp_descriptor_kind(fd) == SP_FD_INPUT;
    switch ((int)call->arg[1]) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return duplicate(request, -1);
    case F_GETFD:
    case F_GETFL:
        /* Stdin is always the real descriptor, and its flags tell nothing of the input. */
        return is_input && !request.has_snapshot ? sp_call_pass(call) : look(request, false);
    case F_SETFD:
        return sp_descriptor_will_change(fd) ? look(request, false) : sp_call_refuse(call);
    default:
        return use_new(request);
    }
}

static enum sp_verdict control_device(struct request request) {
    enum sp_descriptor_kind kind = sp_descriptor_kind((int)request.call->arg[0]);
    switch ((unsigned)request.call->arg[1]) {
    case TCGETS:
    case TIOCGWINSZ:
    case GET_TERMIOS2:
        return kind == SP_FD_SINK || kind == SP_FD_INPUT ? sp_call_answer(request.call, -ENOTTY)
                                                         : look(request, false);
    case FIONREAD:
        return look(request, false);
    default:
        return use_new(request);
    }
}

enum sp_verdict sp_files_before_mapping(const struct sp_call *call, bool has_snapshot) {
    bool is_input =
        !(call->arg[3] & MAP_ANONYMOUS) && sp_descriptor_kind((int)call->arg[4]) == SP_FD_INPUT;
    /* No rewind could take back a write to shared memory, so each run makes its own. */
    bool is_shared = call->arg[3] & MAP_SHARED && call->arg[2] & PROT_WRITE;
    return is_input || is_shared ? need_file(has_snapshot) : SP_SERVED;
}

static bool is_empty(long path) {
    return !path || !*(const char *)sp_pointer(path);
}

enum sp_verdict sp_files_serve(struct sp_call *call, uintptr_t stack, bool has_snapshot) {
    struct request request = {call, stack, has_snapshot};
    const long *arg = call->arg;
    switch (call->number) {
    case SYS_open:
        return open_path(request, AT_FDCWD, arg[0], (int)arg[1]);
    case SYS_openat:
        return open_path(request, (int)arg[0], arg[1], (int)arg[2]);
    case SYS_creat:
    case SYS_socket:
    case SYS_eventfd2:
    case SYS_memfd_create:
        return create(request);
    case SYS_pipe:
    case SYS_pipe2:
        return create_pair(request, sp_pointer(arg[0]));
    case SYS_socketpair:
        return create_pair(request, sp_pointer(arg[3]));
    case SYS_close:
        return close_descriptor(request);
    case SYS_dup:
        return duplicate(request, -1);
    case SYS_dup2:
    case SYS_dup3:
        return duplicate(request, (int)arg[1]);
    case SYS_fcntl:
        return control(request);
    case SYS_ioctl:
        return control_device(request);

    case SYS_stat:
    case SYS_lstat:
        return look_at_path(request, AT_FDCWD, arg[0], call->number == SYS_stat ? arg[1] : 0);
    case SYS_newfstatat:
        return arg[3] & AT_EMPTY_PATH && is_empty(arg[1])
                   ? describe(request, arg[2])
                   : look_at_path(request, (int)arg[0], arg[1], arg[3] ? 0 : arg[2]);
    case CALL_STATX:
        return is_empty(arg[1]) ? look(request, false)
                                : look_at_path(request, (int)arg[0], arg[1], 0);
    case SYS_access:
    case SYS_readlink:
    case SYS_statfs:
    case SYS_getxattr:
    case SYS_lgetxattr:
    case SYS_faccessat:
    case CALL_FACCESSAT2:
    case SYS_readlinkat:
        /* These tell nothing of what a file holds. */
        return sp_input_is_in_place() ? sp_call_pass(request.call) : reach_outside(request);

    case SYS_fstat:
        return describe(request, arg[1]);
    case SYS_read:
    case SYS_readv:
    case SYS_lseek:
    case SYS_getdents64:
        return look(request, true);
    case SYS_pread64:
    case SYS_preadv:
    case SYS_fstatfs:
    case SYS_fadvise64:
        return look(request, false);

    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_fsync:
    case SYS_fdatasync:
        return write_out(request);
    case SYS_ftruncate:
    case SYS_fallocate:
    case SYS_fchmod:
    case SYS_fchown:
    case SYS_truncate:
    case SYS_unlink:
    case SYS_unlinkat:
    case SYS_rename:
    case SYS_renameat:
    case SYS_renameat2:
    case SYS_link:
    case SYS_linkat:
    case SYS_symlink:
    case SYS_symlinkat:
    case SYS_mkdir:
    case SYS_mkdirat:
    case SYS_rmdir:
    case SYS_chmod:
    case SYS_fchmodat:
    case SYS_chown:
    case SYS_lchown:
    case SYS_fchownat:
    case SYS_utimensat:
        return reach_outside(request);
    case SYS_flock:
    case SYS_connect:
    case SYS_sendto:
    case SYS_recvfrom:
    case SYS_shutdown:
    case SYS_getsockopt:
    case SYS_setsockopt:
        return use_new(request);

    default:
        return sp_call_refuse(call);
    }
}
