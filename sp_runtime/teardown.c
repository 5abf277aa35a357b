#include "sp_runtime/teardown.h"

#include "sp_runtime/loaded.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* glibc's list of open streams. */
SP_OPTIONAL extern FILE *_IO_list_all;

/* The last loaded object, if all were found to be harmless. */
static const struct link_map *last_examined;

static const struct link_map *last_loaded(void) {
    const struct link_map *object = sp_loaded_executable();
    while (object->l_next)
        object = object->l_next;
    return object;
}

/* Looking costs no page fault, where a flush with nothing to write costs four. */
static bool may_hold_output(void) {
#ifdef __GLIBC__
    /* Another thread could close a stream while we walk past it. */
    if (!&_IO_list_all || !sp_has_one_thread())
        return true;
    for (const FILE *stream = _IO_list_all; stream; stream = stream->_chain)
        if (stream->_mode > 0 || stream->_IO_write_ptr > stream->_IO_write_base)
            return true;
    return false;
#else
    return true;
#endif
}

/* fcloseall() is what exit() would do last. */
static void leave_early(int status, void *unused) {
    (void)unused;
    if (!last_examined || last_examined != last_loaded())
        return;
    if (may_hold_output())
        fcloseall();
    sp_raw_exit(status);
}

void sp_teardown_install(void) {
    /* Sanitizers look for leaks at exit. */
    if (!__sanitizer_print_stack_trace)
        on_exit(leave_early, NULL);
}

/* The compiler's start-up file gives every object one destructor, which runs only
 * the exit handlers that the object has registered. */
static size_t own_destructors(const struct link_map *object) {
    size_t count = sp_loaded_value(object, DT_FINI_ARRAYSZ) / sizeof(void *);
    return count ? count - 1 : 0;
}

/* A library's constructor may have registered a handler before ours. The C
 * library, which has no destructors, names these functions to define them. */
static bool may_register_handlers(const struct link_map *library) {
    return sp_loaded_value(library, DT_FINI_ARRAYSZ) &&
           (sp_loaded_names(library, "atexit") || sp_loaded_names(library, "on_exit"));
}

void sp_teardown_examine(uint32_t unit_count) {
    const struct link_map *object = sp_loaded_executable();
    if (__sanitizer_print_stack_trace || !object || own_destructors(object) != unit_count)
        return;
    while (object->l_next) {
        object = object->l_next;
        if (own_destructors(object) || may_register_handlers(object))
            return;
    }
    last_examined = object;
}
