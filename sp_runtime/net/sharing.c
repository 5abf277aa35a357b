#include "sp_runtime/net/sharing.h"

#include "sp_runtime/net/baton.h"

#define REGION_LIMIT 32

/* So much is copied back before each run. The rest is made private, and the server's children then
 * no longer see each other's writes to it. */
#define COPIED_BYTES (1 << 20)

static struct {
    size_t count;
    struct region {
        void *start, *copy;
        size_t size;
    } regions[REGION_LIMIT];
} self;

/* A file's pages may be a profiler's counters, which are meant to last. */
void sp_sharing_note(const struct sp_call *call) {
    if (call->number == SYS_mmap && !sp_call_failed(call) && call->arg[2] & PROT_WRITE &&
        call->arg[3] & MAP_SHARED && call->arg[3] & MAP_ANONYMOUS && self.count < REGION_LIMIT)
        self.regions[self.count++] = (struct region){sp_pointer(call->result), NULL, call->arg[1]};
    for (size_t i = 0; call->number == SYS_munmap && i < self.count; i++)
        if (self.regions[i].start == SP_ARG(0))
            self.regions[i] = self.regions[--self.count];
}

void sp_sharing_mark(void) {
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
    for (size_t i = 0; i < self.count; i++)
        sp_copy(self.regions[i].start, self.regions[i].copy, self.regions[i].size);
}

bool sp_sharing_is_used(void) {
    return self.count;
}
