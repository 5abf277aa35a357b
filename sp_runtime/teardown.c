#include "sp_runtime/teardown.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma weak _r_debug

/* The last loaded object, if all were found to be harmless. */
static const struct link_map *last_examined;

static const struct link_map *last_loaded(void) {
    const struct link_map *object = _r_debug.r_map;
    while (object->l_next)
        object = object->l_next;
    return object;
}

/* fcloseall() is what exit() would do last. */
static void leave_early(int status, void *unused) {
    (void)unused;
    if (!last_examined || last_examined != last_loaded())
        return;
    fcloseall();
    _exit(status);
}

void sp_teardown_install(void) {
    /* Sanitizers look for leaks at exit. */
    if (!__sanitizer_print_stack_trace)
        on_exit(leave_early, NULL);
}

static uintptr_t dynamic_value(const struct link_map *object, long tag) {
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The compiler's start-up file gives every object one destructor, which runs only
 * the exit handlers that the object has registered. */
static size_t own_destructors(const struct link_map *object) {
    size_t count = dynamic_value(object, DT_FINI_ARRAYSZ) / sizeof(void *);
    return count ? count - 1 : 0;
}

/* A library's constructor may have registered a handler before ours. The C
 * library, which has no destructors, names these functions to define them. */
static bool may_register_handlers(const struct link_map *library) {
    if (!dynamic_value(library, DT_FINI_ARRAYSZ))
        return false;
    uintptr_t address = dynamic_value(library, DT_STRTAB);
    address += address < library->l_addr ? library->l_addr : 0;
    const void *names = (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
    size_t size = dynamic_value(library, DT_STRSZ);
    return !names || memmem(names, size, "atexit", sizeof "atexit") ||
           memmem(names, size, "on_exit", sizeof "on_exit");
}

void sp_teardown_examine(uint32_t unit_count) {
    const struct link_map *object = &_r_debug ? _r_debug.r_map : NULL;
    if (__sanitizer_print_stack_trace || !object || !object->l_ld ||
        own_destructors(object) != unit_count)
        return;
    while (object->l_next) {
        object = object->l_next;
        if (own_destructors(object) || may_register_handlers(object))
            return;
    }
    last_examined = object;
}
