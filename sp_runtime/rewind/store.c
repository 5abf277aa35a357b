#include "sp_runtime/rewind/store.h"

#include "sp_runtime/units.h"

static size_t used;

bool sp_store_open(void) {
    return sp_set_writable(sp_rt.shared->snapshots, sizeof sp_rt.shared->snapshots, true);
}

static void *take_aligned(size_t size, size_t alignment) {
    size_t start = (used + alignment - 1) & ~(alignment - 1);
    used = start + size;
    if (used > sizeof sp_rt.shared->snapshots)
        __builtin_trap(); /* The sizes are constants: raise SP_SNAPSHOT_BYTES. */
    return sp_rt.shared->snapshots + start;
}

void *sp_store_take(size_t size) {
    return take_aligned(size, SP_PAGE_SIZE);
}

void *sp_store_zeroed(size_t size) {
    void *part = take_aligned(size, 64);
    sp_zero(part, size);
    return part;
}
