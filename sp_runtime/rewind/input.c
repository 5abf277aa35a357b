#include "sp_runtime/rewind/input.h"

#include "sp_runtime/rewind/descriptors.h"

/* A smaller read is taken to ask for just what the program needs, and is never cut. */
#define SMALLEST_BUFFER 1024

/* Programs look at the first few bytes and put them back. Across a cut stdio would allocate for
 * that, and so move all later blocks. */
#define EARLIEST_CUT 16

#define PLAIN_FLAGS (O_CLOEXEC | O_NOCTTY | O_NONBLOCK | 0100000 /* The kernel's O_LARGEFILE. */)

/* The function of glibc's that gives a stream its buffer, and more than its length. */
SP_OPTIONAL int _IO_file_doallocate(void *stream);
#define DOALLOCATE_BYTES 256

static struct {
    struct sp_input_file file;
    struct stat description;
    const uint8_t *data;
    uint32_t size, stop;
    bool has_file, may_cut, path_is_checked;
    struct sp_reading reading;
} * self;

static void describe_file(void) {
    SP_RAW(fstat, self->file.fd, &self->description);
    sp_descriptor_is_ours(self->file.fd);
}

void sp_input_open(const struct sp_input_file *file) {
    self = sp_store_take(sizeof *self);
    self->has_file = file;
    self->reading.is_real = self->path_is_checked = true;
    if (!file)
        return;
    self->file = *file;
    describe_file();
}

/* The number must be taken in the kernel too, and any descriptor of ours will do for that. */
static bool hold_number(const struct sp_reader *reader) {
    if (!self->file.path)
        return true;
    sp_descriptors_drop_leftover();
    return SP_RAW(dup3, self->file.fd, reader->fd, 0) == reader->fd &&
           sp_descriptor_became(reader->fd, SP_FD_INPUT);
}

bool sp_input_begin(const uint8_t *data, uint32_t size, const struct sp_reading *reading) {
    self->data = data;
    self->size = size;
    self->stop = SP_NO_STOP;
    self->path_is_checked = false;
    self->reading = reading
                        ? *reading
                        : (struct sp_reading){.reader_count = self->has_file && !self->file.path};
    for (size_t i = 0; i < self->reading.reader_count; i++)
        if (!hold_number(&self->reading.readers[i]))
            return false;
    return true;
}

const struct sp_reading *sp_input_reading(void) {
    return &self->reading;
}

void sp_input_stop_at(uint32_t place, bool may_cut) {
    self->stop = place;
    self->may_cut = may_cut;
}

bool sp_input_nears_stop(uint32_t reach, uint32_t end) {
    self->reading.reach = reach;
    return end > self->stop;
}

static bool give_real_file(const struct sp_reader *reader) {
    if (self->file.path) {
        long fd = SP_RAW(openat, AT_FDCWD, self->file.path, reader->flags);
        long placed = SP_RAW(dup3, fd, reader->fd, reader->flags & O_CLOEXEC);
        SP_RAW(close, fd);
        if (placed != reader->fd)
            return false;
    }
    return !reader->offset || SP_RAW(lseek, reader->fd, reader->offset, SEEK_SET) >= 0;
}

void sp_input_make_real(void) {
    struct sp_reading *reading = &self->reading;
    if (reading->is_real)
        return;
    reading->is_real = self->path_is_checked = true;
    if (!self->has_file)
        return;
    sp_descriptors_drop_leftover();
    bool made = sp_input_file_write(&self->file, self->data, self->size) == 0;
    if (self->file.path && self->file.opened.st_ino != self->description.st_ino)
        describe_file();
    sp_descriptor_is_ours(self->file.fd);
    for (size_t i = 0; i < reading->reader_count; i++)
        made &= give_real_file(&reading->readers[i]);
    reading->reader_count = 0;
    if (!made)
        sp_abandon_run();
}

bool sp_input_is_file(uint64_t device, uint64_t inode) {
    return self->has_file && device == self->description.st_dev &&
           inode == self->description.st_ino;
}

static bool leads_to_file(int folder, const char *path) {
    struct stat file = {0};
    return self->has_file && SP_RAW(newfstatat, folder, path, &file) == 0 &&
           sp_input_is_file(file.st_dev, file.st_ino);
}

static bool is_own_name(const char *path) {
    const char *name = self->file.path;
    if (!name || !path)
        return false;
    for (; *name && *name == *path; path++)
        name++;
    return *name == *path;
}

bool sp_input_is_in_place(void) {
    self->path_is_checked =
        self->path_is_checked || !self->file.path || leads_to_file(AT_FDCWD, self->file.path);
    return self->path_is_checked;
}

/* While the file is missing, any name may be one that would lead to it. */
enum sp_input_name sp_input_name(int folder, const char *path) {
    return is_own_name(path)                                        ? SP_INPUT_NAME
           : !sp_input_is_in_place() || leads_to_file(folder, path) ? SP_INPUT_ALIAS
                                                                    : SP_OTHER_NAME;
}

enum sp_verdict sp_input_serve_open(struct sp_call *call, long flags) {
    struct sp_reading *reading = &self->reading;
    if (reading->is_real || flags & ~PLAIN_FLAGS || reading->reader_count == SP_READER_LIMIT)
        return SP_NEEDS_FILE;
    int fd = sp_descriptor_reserve(self->file.fd);
    if (fd < 0)
        return SP_NEEDS_FILE;
    reading->readers[reading->reader_count++] = (struct sp_reader){fd, (int)flags, 0};
    return sp_call_answer(call, fd);
}

/* stdio asks about every file that it reads, but only to choose a buffer. It keeps the answer just
 * above its return address. Where it does not, a snapshot serves only inputs of one size. */
static bool is_asked_by_stdio(const struct stat *answer, uintptr_t stack) {
    return (uintptr_t)answer - stack - sizeof(uintptr_t) < 64 &&
           ((const uintptr_t *)answer)[-1] - (uintptr_t)_IO_file_doallocate < DOALLOCATE_BYTES;
}

enum sp_verdict sp_input_serve_stat(struct sp_call *call, struct stat *answer, uintptr_t stack) {
    if (self->reading.is_real)
        return SP_NEEDS_FILE;
    self->reading.knows_size |= !_IO_file_doallocate || !is_asked_by_stdio(answer, stack);
    *answer = self->description;
    answer->st_size = self->size;
    answer->st_blocks = (self->size + SP_PAGE_SIZE - 1) / SP_PAGE_SIZE * (SP_PAGE_SIZE / 512);
    return sp_call_answer(call, 0);
}

static enum sp_verdict serve_read(struct sp_call *call, off_t *offset) {
    struct sp_reading *reading = &self->reading;
    uint64_t wanted = call->arg[2], start = *offset;
    if (call->arg[2] < 0 || wanted > INT32_MAX || *offset < 0 || start > INT32_MAX)
        return SP_NEEDS_FILE;
    uint64_t end = start + wanted;
    if (end > self->stop) {
        if (start >= self->stop || wanted < SMALLEST_BUFFER || self->stop < EARLIEST_CUT ||
            !self->may_cut)
            return SP_AT_STOP;
        end = self->stop;
        reading->is_cut = true;
    } else if (end > self->size) {
        end = self->size;
        reading->knows_size = true;
    }
    size_t size = end > start ? end - start : 0;
    sp_copy(sp_pointer(call->arg[1]), self->data + (size ? start : 0), size);
    *offset += (off_t)size;
    reading->reach = size && end > reading->reach ? end : reading->reach;
    reading->reads++;
    return sp_call_answer(call, (long)size);
}

static enum sp_verdict serve_seek(struct sp_call *call, off_t *offset) {
    unsigned whence = call->arg[2];
    off_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? *offset : self->size;
    /* How far a file may be sought depends on its file system. */
    if (whence > SEEK_END || call->arg[1] > INT32_MAX - origin)
        return SP_NEEDS_FILE;
    self->reading.knows_size |= whence == SEEK_END;
    if (origin + call->arg[1] < 0)
        return sp_call_answer(call, -EINVAL);
    return sp_call_answer(call, *offset = origin + call->arg[1]);
}

enum sp_verdict sp_input_serve_use(struct sp_call *call, uintptr_t stack) {
    struct sp_reading *reading = &self->reading;
    struct sp_reader *reader = reading->readers, *end = reader + reading->reader_count;
    while (reader < end && reader->fd != (int)call->arg[0])
        reader++;
    if (reader == end)
        return SP_NEEDS_FILE;
    switch (call->number) {
    case SYS_read:
        return serve_read(call, &reader->offset);
    case SYS_pread64:
        return serve_read(call, &(off_t){call->arg[3]});
    case SYS_lseek:
        return serve_seek(call, &reader->offset);
    case SYS_fstat:
        return sp_input_serve_stat(call, sp_pointer(call->arg[1]), stack);
    case SYS_newfstatat:
        return sp_input_serve_stat(call, sp_pointer(call->arg[2]), stack);
    case SYS_fadvise64:
        return sp_call_answer(call, 0);
    case SYS_close:
        if (!sp_descriptor_release(reader->fd))
            return SP_NEEDS_FILE;
        *reader = reading->readers[--reading->reader_count];
        return sp_call_answer(call, 0);
    default:
        return SP_NEEDS_FILE;
    }
}
