#include "sp_runtime/net/sharing.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/descriptors.h"

#define REGION_LIMIT 32
#define FILE_LIMIT 32
#define LARGEST_FILE (64 << 20) /* The one that we share with the fuzzer is larger. */

/* So much is copied back before each run. The rest is made private, and the server's children then
 * no longer see each other's writes to it. */
#define COPIED_BYTES (1 << 20)

static struct {
    size_t count;
    struct region {
        void *start, *copy;
        size_t size;
    } regions[REGION_LIMIT];
    size_t file_count;
    struct nameless {
        int fd;
        struct stat file;
        void *copy;
    } files[FILE_LIMIT];
    uint32_t *written; /* A bit for each file. It outlasts a run that crashes. */
} self;

/* Pages beyond a file's end cannot be touched. Real files may hold a profiler's counters, which are
 * meant to last. */
static size_t size_to_keep(const struct sp_call *call) {
    struct stat file = {0};
    if (call->arg[3] & MAP_ANONYMOUS)
        return call->arg[1];
    SP_RAW(fstat, call->arg[4], &file);
    return sp_rt.shared->control.real_files || file.st_size < call->arg[5]
               ? 0
               : sp_least(call->arg[1], file.st_size - call->arg[5]);
}

void sp_sharing_note(const struct sp_call *call) {
    if (call->number == SYS_mmap && !sp_call_failed(call) && call->arg[2] & PROT_WRITE &&
        call->arg[3] & MAP_SHARED && self.count < REGION_LIMIT) {
        self.regions[self.count] =
            (struct region){sp_pointer(call->result), NULL, size_to_keep(call)};
        self.count += self.regions[self.count].size != 0;
    }
    for (size_t i = 0; call->number == SYS_munmap && i < self.count; i++)
        if (self.regions[i].start == SP_ARG(0))
            self.regions[i] = self.regions[--self.count];
}

void sp_sharing_note_file(int fd, const struct stat *file) {
    if (self.file_count == FILE_LIMIT || file->st_size > LARGEST_FILE)
        return;
    struct nameless *nameless = &self.files[self.file_count++];
    nameless->fd = fd;
    sp_copy(&nameless->file, file, sizeof *file);
}

void sp_sharing_note_write(const struct stat *file) {
    for (size_t i = 0; i < self.file_count; i++)
        if (self.files[i].file.st_ino == file->st_ino && self.files[i].file.st_dev == file->st_dev)
            *self.written |= 1U << i;
}

static void copy_files(void) {
    self.written = sp_raw_memory(sizeof *self.written, MAP_SHARED);
    if (!self.written)
        sp_raw_exit(1);
    for (struct nameless *each = self.files; each < self.files + self.file_count; each++) {
        each->fd = sp_descriptor_hide((int)SP_RAW(dup, each->fd));
        each->copy = sp_net_memory(each->file.st_size + 1);
        SP_RAW(pread64, each->fd, each->copy, each->file.st_size, 0);
    }
}

void sp_sharing_mark(void) {
    copy_files();
    size_t room = COPIED_BYTES, kept = 0;
    for (size_t i = 0; i < self.count; i++) {
        struct region region = self.regions[i];
        region.copy = sp_net_memory(region.size);
        sp_copy(region.copy, region.start, region.size);
        if (region.size > room) {
            SP_RAW(mremap, region.copy, region.size, region.size, MREMAP_MAYMOVE | MREMAP_FIXED,
                   region.start);
        } else {
            room -= region.size;
            self.regions[kept++] = region;
        }
    }
    self.count = kept;
}

void sp_sharing_undo(void) {
    for (; *self.written; *self.written &= *self.written - 1) {
        const struct nameless *each = &self.files[__builtin_ctz(*self.written)];
        SP_RAW(pwrite64, each->fd, each->copy, each->file.st_size, 0);
        SP_RAW(ftruncate, each->fd, each->file.st_size);
    }
    for (size_t i = 0; i < self.count; i++)
        sp_copy(self.regions[i].start, self.regions[i].copy, self.regions[i].size);
}

bool sp_sharing_is_used(void) {
    return self.count || *self.written;
}
