#include "sp_runtime/rewind/store.h"

#include <sys/resource.h>

#ifndef MAP_FIXED_NOREPLACE
#define MAP_FIXED_NOREPLACE 0x100000
#endif

#define STORE_DISTANCE (UINT64_C(1) << 37)

static uint8_t *store;
static size_t used;

void *sp_map_afar(uintptr_t address, uintptr_t distance, size_t size, int protection, int sharing) {
    uintptr_t places[] = {sp_page_start(address + distance), sp_page_start(address - distance)};
    for (size_t i = 0; i < 2; i++) {
        long got = SP_RAW(mmap, places[i], size, protection,
                          sharing | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1);
        if (got == (long)places[i])
            return sp_raw_address(got);
    }
    return NULL;
}

/* Under a limit on address space, the target must have as much left as a fresh process does. */
static bool make_room(void) {
    struct rlimit limit = {0};
    SP_RAW(prlimit64, 0, RLIMIT_AS, NULL, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        return true;
    limit.rlim_cur += SP_STORE_BYTES;
    return SP_RAW(prlimit64, 0, RLIMIT_AS, &limit) == 0;
}

bool sp_store_open(void) {
    store = make_room() ? sp_map_afar((uintptr_t)sp_rt.shared, STORE_DISTANCE, SP_STORE_BYTES,
                                      PROT_READ | PROT_WRITE, MAP_SHARED)
                        : NULL;
    return store;
}

void *sp_store_take(size_t size) {
    size_t alignment = size < SP_PAGE_SIZE ? 64 : SP_PAGE_SIZE;
    size_t start = (used + alignment - 1) & ~(alignment - 1);
    used = start + size;
    if (used > SP_STORE_BYTES)
        __builtin_trap(); /* The sizes are constants: raise SP_STORE_BYTES. */
    return store + start;
}

bool sp_is_runtimes(uintptr_t address) {
    return address - (uintptr_t)sp_rt.shared < sizeof *sp_rt.shared ||
           address - (uintptr_t)store < SP_STORE_BYTES;
}
