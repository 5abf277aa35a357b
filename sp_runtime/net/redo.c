#include "sp_runtime/net/redo.h"

#define STEP_LIMIT 64
#define TEXT_LIMIT 2048
#define NO_PATH (-1)

static struct {
    bool is_spoilt;
    uint32_t count, text_size;
    struct step {
        int number, path; /* The latter tells which argument is one. */
        uint32_t text;    /* Where that begins. */
        long arg[3], result;
    } steps[STEP_LIMIT];
    char text[TEXT_LIMIT];
} self;

static void add(const struct sp_call *call, int path) {
    if ((self.is_spoilt |= self.count == STEP_LIMIT))
        return;
    self.steps[self.count++] = (struct step){(int)call->number,
                                             path,
                                             self.text_size,
                                             {call->arg[0], call->arg[1], call->arg[2]},
                                             call->result};
    for (const char *at = path == NO_PATH ? NULL : SP_ARG(path); at; at = *at ? at + 1 : NULL) {
        if ((self.is_spoilt = self.text_size == TEXT_LIMIT))
            return;
        self.text[self.text_size++] = *at;
    }
}

static bool duplicates(long command) {
    return (int)command == F_DUPFD || (int)command == F_DUPFD_CLOEXEC;
}

static bool opens(const struct step *step, int fd) {
    return step->result == fd &&
           (step->number == SYS_open || step->number == SYS_openat || step->number == SYS_dup ||
            (step->number == SYS_fcntl && duplicates(step->arg[1])));
}

static bool seeks(const struct step *step, int fd) {
    return step->number == SYS_lseek && (int)step->arg[0] == fd;
}

/* Most files are opened, read and closed at once, which leaves nothing to do again. The offset of a
 * duplicate is its original's too. */
static void note_closing(const struct sp_call *call) {
    int fd = (int)call->arg[0];
    uint32_t count = self.count;
    bool was_read = count && seeks(&self.steps[count - 1], fd);
    count -= was_read;
    const struct step *step = &self.steps[count - !!count];
    if (count && opens(step, fd) && (!was_read || step->path != NO_PATH)) {
        self.text_size = step->text;
        self.count = count - 1;
    } else {
        add(call, NO_PATH);
    }
}

static void note_offset(int fd) {
    long offset = SP_RAW(lseek, fd, 0, SEEK_CUR);
    self.is_spoilt |= offset < 0;
    self.count -= self.count && seeks(&self.steps[self.count - 1], fd);
    add(&(struct sp_call){.number = SYS_lseek, .arg = {fd, offset, SEEK_SET}, .result = offset},
        NO_PATH);
}

static void note_opening(const struct sp_call *call, int path) {
    self.is_spoilt |= (call->arg[path + 1] & O_TMPFILE) == O_TMPFILE;
    add(call, path);
}

bool sp_redo_note(const struct sp_call *call) {
    if (sp_call_failed(call))
        return false;
    switch (call->number) {
    case SYS_read:
    case SYS_readv:
    case SYS_lseek:
    case SYS_getdents64:
        if (!self.is_spoilt)
            note_offset((int)call->arg[0]);
        return true;
    case SYS_open:
    case SYS_openat:
        note_opening(call, call->number == SYS_openat);
        break;
    case SYS_close:
        note_closing(call);
        break;
    case SYS_fcntl:
        if (duplicates(call->arg[1]) || call->arg[1] == F_SETFL || call->arg[1] == F_SETFD)
            add(call, NO_PATH);
        break;
    case SYS_chdir:
    case SYS_chroot:
        add(call, 0);
        break;
    case SYS_fchdir:
    case SYS_dup:
    case SYS_dup2:
    case SYS_dup3:
    case SYS_umask:
        add(call, NO_PATH);
        break;
    case SYS_socket:
    case SYS_memfd_create:
        self.is_spoilt = true;
        break;
    default:
        break;
    }
    return false;
}

bool sp_redo_is_whole(void) {
    return !self.is_spoilt;
}

bool sp_redo_is_empty(void) {
    return !self.count;
}

bool sp_redo_all(void (*make)(struct sp_call *call)) {
    for (const struct step *step = self.steps; step < self.steps + self.count; step++) {
        struct sp_call call = {.number = step->number,
                               .arg = {step->arg[0], step->arg[1], step->arg[2]}};
        if (step->path != NO_PATH)
            call.arg[step->path] = (long)(self.text + step->text);
        make(&call);
        if (call.result != step->result)
            return false;
    }
    return true;
}
