#include "sp_runtime/loaded.h"

#include <string.h>

#pragma weak _r_debug

const struct link_map *sp_loaded_executable(void) {
    const struct link_map *object = &_r_debug ? _r_debug.r_map : NULL;
    return object && object->l_ld ? object : NULL;
}

uintptr_t sp_loaded_value(const struct link_map *object, long tag) {
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

bool sp_loaded_names(const struct link_map *object, const char *name) {
    uintptr_t address = sp_loaded_value(object, DT_STRTAB);
    address += address < object->l_addr ? object->l_addr : 0;
    const void *names = (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
    return !names || memmem(names, sp_loaded_value(object, DT_STRSZ), name, strlen(name) + 1);
}
