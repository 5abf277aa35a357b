#include "sp_runtime/rewind/descriptors.h"

#include "sp_abi/input_file.h"
#include "sp_runtime/rewind/input.h"

#include <sys/sysmacros.h>

struct descriptor {
    uint8_t kind, first_kind; /* Now, and at the snapshot. */
    bool listed, changed, moved;
    bool is_spare, closes_on_exec;
    int spare; /* A duplicate of what it was at the snapshot, kept from run to run; or 0. */
    off_t first_offset;
};

static struct {
    struct stat sink;
    int sink_fd;     /* One that was open at the snapshot. */
    int lowest_free; /* At the snapshot; -1 until a run has shown it. */
    int leftover;    /* Closed to the target, but not to the kernel; or -1. */
    uint32_t listed_count, moved_count;
    uint16_t listed[SP_DESCRIPTOR_LIMIT]; /* Those that this run has touched. */
    uint16_t moved[SP_DESCRIPTOR_LIMIT];  /* Those whose offsets it has noted, in that order. */
    struct descriptor table[SP_DESCRIPTOR_LIMIT];
} * self;

void sp_descriptors_open(void) {
    self = sp_store_take(sizeof *self);
    self->lowest_free = self->leftover = -1;
}

static void close_spares(bool all) {
    for (int fd = 0; fd < SP_DESCRIPTOR_LIMIT; fd++) {
        int spare = all ? fd : self->table[fd].spare;
        if (self->table[spare].is_spare && self->table[spare].kind == SP_FD_OURS) {
            SP_RAW(close, spare);
            self->table[spare] = (struct descriptor){0};
        }
    }
}

void sp_descriptors_mark(void) {
    close_spares(false);
    for (int fd = 0; fd < SP_DESCRIPTOR_LIMIT; fd++)
        if (self->table[fd].kind != SP_FD_OURS)
            self->table[fd] = (struct descriptor){0};
    self->listed_count = self->moved_count = 0;
}

void sp_descriptors_close(void) {
    sp_descriptors_drop_leftover();
    close_spares(true);
}

static bool is_tracked(int fd) {
    return fd >= 0 && fd < SP_DESCRIPTOR_LIMIT;
}

static enum sp_descriptor_kind examine(int fd) {
    struct stat file = {0};
    if (SP_RAW(fstat, fd, &file) != 0)
        return SP_FD_CLOSED;
    if (sp_input_is_file(file.st_dev, file.st_ino))
        return SP_FD_INPUT;
    if (!S_ISCHR(file.st_mode) || file.st_rdev != makedev(1, 3) ||
        (SP_RAW(fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return SP_FD_INHERITED;
    self->sink = file;
    self->sink_fd = fd;
    return SP_FD_SINK;
}

enum sp_descriptor_kind sp_descriptor_kind(int fd) {
    if (!is_tracked(fd))
        return fd < 0 ? SP_FD_CLOSED : SP_FD_UNKNOWN;
    struct descriptor *descriptor = &self->table[fd];
    if (descriptor->kind == SP_FD_UNKNOWN)
        descriptor->kind = descriptor->first_kind = examine(fd);
    return descriptor->kind;
}

const struct stat *sp_descriptor_sink(void) {
    return &self->sink;
}

void sp_descriptor_is_ours(int fd) {
    if (is_tracked(fd))
        self->table[fd].kind = self->table[fd].first_kind = SP_FD_OURS;
}

int sp_descriptor_put_aside(int fd) {
    int spare = sp_spare_descriptor(fd);
    if (spare >= SP_DESCRIPTOR_LIMIT)
        SP_RAW(close, spare);
    if (!is_tracked(spare))
        return -EMFILE;
    sp_descriptor_is_ours(spare);
    self->table[spare].is_spare = true;
    return spare;
}

static struct descriptor *touch(int fd) {
    struct descriptor *descriptor = &self->table[fd];
    if (!descriptor->listed)
        self->listed[self->listed_count++] = fd;
    descriptor->listed = true;
    return descriptor;
}

bool sp_descriptor_will_change(int fd) {
    enum sp_descriptor_kind kind = sp_descriptor_kind(fd);
    if (kind == SP_FD_UNKNOWN || kind == SP_FD_OURS)
        return false;
    if (kind == SP_FD_CLOSED)
        return true;
    struct descriptor *descriptor = touch(fd);
    if (descriptor->first_kind != SP_FD_CLOSED && !descriptor->spare) {
        int spare = sp_descriptor_put_aside(fd);
        if (spare < 0)
            return false;
        descriptor->spare = spare;
        descriptor->closes_on_exec = SP_RAW(fcntl, fd, F_GETFD) & FD_CLOEXEC;
    }
    descriptor->changed = true;
    return true;
}

/* Under a new number a file is covered by the old one, which was noted when it was duplicated. */
void sp_descriptor_will_move(int fd) {
    enum sp_descriptor_kind kind = sp_descriptor_kind(fd);
    if ((kind != SP_FD_INHERITED && kind != SP_FD_INPUT) || self->table[fd].moved ||
        self->table[fd].first_kind != kind)
        return;
    struct descriptor *descriptor = touch(fd);
    int file = descriptor->changed ? descriptor->spare : fd;
    descriptor->moved = true;
    self->moved[self->moved_count++] = fd;
    /* One that can be written is the fork server's, such as a log, and must go on where it is. */
    bool is_read_only = (SP_RAW(fcntl, file, F_GETFL) & O_ACCMODE) == O_RDONLY;
    descriptor->first_offset = is_read_only ? SP_RAW(lseek, file, 0, SEEK_CUR) : -1;
}

bool sp_descriptor_became(int fd, enum sp_descriptor_kind kind) {
    if (!is_tracked(fd))
        return fd < 0;
    struct descriptor *descriptor = touch(fd);
    if (descriptor->first_kind == SP_FD_UNKNOWN || descriptor->first_kind == SP_FD_OURS)
        descriptor->first_kind = SP_FD_CLOSED;
    descriptor->kind = kind;
    descriptor->changed = true;
    return true;
}

void sp_descriptors_drop_leftover(void) {
    if (self->leftover >= 0)
        SP_RAW(close, self->leftover);
    self->leftover = -1;
}

int sp_descriptor_reserve(int fd) {
    int number = self->leftover >= 0 ? self->leftover : (int)SP_RAW(fcntl, fd, F_DUPFD, 0);
    self->leftover = -1;
    if (!self->listed_count)
        self->lowest_free = number;
    if (sp_descriptor_became(number, SP_FD_INPUT))
        return number;
    SP_RAW(close, number);
    return -EMFILE;
}

/* A leftover must be the lowest free number now, and after a rewind. */
bool sp_descriptor_release(int fd) {
    if (!sp_descriptor_will_change(fd))
        return false;
    sp_descriptors_drop_leftover();
    if (fd == self->lowest_free && self->listed_count == 1)
        self->leftover = fd;
    else
        SP_RAW(close, fd);
    return sp_descriptor_became(fd, SP_FD_CLOSED);
}

bool sp_descriptors_are_plain(void) {
    for (size_t i = 0; i < self->listed_count; i++) {
        const struct descriptor *descriptor = &self->table[self->listed[i]];
        if (descriptor->first_kind != SP_FD_CLOSED ||
            (descriptor->kind != SP_FD_CLOSED && descriptor->kind != SP_FD_INPUT &&
             descriptor->kind != SP_FD_SINK))
            return false;
    }
    return true;
}

void sp_descriptors_save(struct sp_tape *tape) {
    for (size_t i = 0; i < self->listed_count; i++)
        if (self->table[self->listed[i]].kind == SP_FD_SINK)
            sp_tape_write(tape, &(int){self->listed[i]}, sizeof(int));
    sp_tape_write(tape, &(int){-1}, sizeof(int));
}

bool sp_descriptors_load(struct sp_tape *tape) {
    for (int fd; (fd = *(const int *)sp_tape_next(tape, sizeof fd)) >= 0;) {
        sp_descriptors_drop_leftover();
        if (SP_RAW(dup3, self->sink_fd, fd, 0) != fd || !sp_descriptor_became(fd, SP_FD_SINK))
            return false;
    }
    return true;
}

bool sp_descriptors_undo(void) {
    bool undone = true;
    while (self->listed_count) {
        int fd = self->listed[--self->listed_count];
        struct descriptor *descriptor = &self->table[fd];
        if (descriptor->first_kind == SP_FD_CLOSED && descriptor->kind != SP_FD_CLOSED)
            SP_RAW(close, fd);
        else if (descriptor->changed && descriptor->spare)
            undone &= SP_RAW(dup3, descriptor->spare, fd,
                             descriptor->closes_on_exec ? O_CLOEXEC : 0) == fd;
        descriptor->kind = descriptor->first_kind;
        descriptor->listed = descriptor->changed = descriptor->moved = false;
    }
    /* In reverse, so that of two numbers for one file, the offset that was noted first prevails. */
    while (self->moved_count) {
        int fd = self->moved[--self->moved_count];
        if (self->table[fd].first_offset >= 0)
            SP_RAW(lseek, fd, self->table[fd].first_offset, SEEK_SET);
    }
    return undone;
}
