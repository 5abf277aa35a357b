#include "sp_report/triage/stack.h"

#include "sp_base/alloc.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <gnu/lib-names.h>
#include <inttypes.h>
#include <string.h>

#define SIGNATURE_DEPTH 3
#define RECURRENCES 3

static const char *const library_modules[] = {
    "libc.so*", "libc-*.so",    "libm.so*",    "libpthread*",   "ld-*.so*",    "libstdc++*",
    "libc++*",  "libgcc_s.so*", "lib*san.so*", "libclang_rt.*", "linux-vdso*", "<*>",
};

/* These are linked into the program itself. */
static const char *const library_functions[] = {
    "__asan*",
    "__lsan*",
    "__msan*",
    "__tsan*",
    "__ubsan*",
    "__sanitizer*",
    "*__interceptor_*",
    "*Interceptor*(*",
    "printf_common(*",
    "__afl_*",
    "__sp_*",
    "std::*",
    "__gnu_cxx::*",
    "__cxa_*",
    "__cxxabiv1::*",
    "__clang_call_terminate",
    "operator new*",
    "operator delete*",
    "malloc",
    "calloc",
    "realloc",
    "free",
    "mem[cms][pome][ypvt]*",
    "_start",
    "LLVMFuzzerRunDriver",
};

static const char *const library_files[] = {
    "*/include/c++/*",
    "*/bits/*.h",
    "*/compiler-rt/*",
    "*sp_runtime/*",
};

static bool matches(const char *text, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

/* A sanitizer links its own strstr() and the like into the program, under their usual names. */
static bool is_interceptor(struct call call) {
    const char *name = call.place->function;
    if (call.place->line || !*name)
        return false;
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    bool found = libc && dlsym(libc, name);
    if (libc)
        dlclose(libc);
    return found || strstr(name, "__interceptor_");
}

static bool is_library(struct call call) {
    const struct source_place *place = call.place;
    /* A function with a source line of the user's is theirs, whatever its name. */
    return matches(basename(call.frame->module), library_modules, ARRAY_LEN(library_modules)) ||
           matches(place->file, library_files, ARRAY_LEN(library_files)) ||
           (!place->line &&
            matches(place->function, library_functions, ARRAY_LEN(library_functions)));
}

void stack_of_user(const struct report *report, struct stack *stack) {
    static const struct source_place unknown = {"", "", 0};
    stack->count = 0;
    size_t certain = 0; /* The calls after these may turn out to be an interceptor's helpers. */
    for (size_t depth = 0; depth < report->crash_depth; depth++) {
        const struct frame *frame = &report->frames[depth];
        for (size_t i = 0; i < MAX(frame->place_count, 1) && stack->count < STACK_LIMIT; i++) {
            struct call call = {frame, frame->place_count ? &frame->places[i] : &unknown};
            if (call.place->line || (depth && strcmp(frame->module, frame[-1].module) != 0))
                certain = stack->count;
            if (report->by_sanitizer && is_interceptor(call))
                stack->count = certain;
            else if (!is_library(call))
                stack->calls[stack->count++] = call;
            certain = call.place->line ? stack->count : certain;
            /* What lies below a harness is the driver. */
            if (strcmp(call.place->function, "LLVMFuzzerTestOneInput") == 0)
                return;
        }
    }
}

static char *call_name(struct call call) {
    if (*call.place->function)
        return xstrdup(call.place->function);
    return xformat("%s+0x%" PRIx64, basename(call.frame->module), call.frame->offset);
}

static size_t occurrences(char *const *names, size_t count, const char *name) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += strcmp(names[i], name) == 0;
    return found;
}

/* The first in the alphabet stands for the cycle, wherever that was cut off. */
static const char *recurring_name(char *const *names, size_t count) {
    const char *first = NULL;
    for (size_t i = 0; i < count; i++)
        if (occurrences(names, count, names[i]) >= RECURRENCES &&
            (!first || strcmp(names[i], first) < 0))
            first = names[i];
    return first;
}

static void write_innermost(struct call top, char *const *names, size_t count, FILE *out) {
    if (top.place->line)
        fprintf(out, "%s:%u", basename(top.place->file), top.place->line);
    else
        fprintf(out, "0x%" PRIx64, top.frame->offset);
    /* Each name once, so that the depth of a recursion does not matter. */
    for (size_t i = 0, written = 0; i < count && written < SIGNATURE_DEPTH; i++)
        if (!occurrences(names, i, names[i])) {
            fprintf(out, " < %s", names[i]);
            written++;
        }
}

static void write_outermost(char *const *names, size_t count, FILE *out) {
    fputs("hang", out);
    for (size_t i = count - MIN(count, SIGNATURE_DEPTH); i < count; i++)
        fprintf(out, " < %s", names[i]);
}

char *stack_signature(const struct report *report) {
    struct stack stack;
    stack_of_user(report, &stack);
    char *names[STACK_LIMIT], *signature;
    for (size_t i = 0; i < stack.count; i++)
        names[i] = call_name(stack.calls[i]);
    size_t size;
    FILE *out = must(open_memstream(&signature, &size));
    const char *cycle = recurring_name(names, stack.count);
    if (cycle && strcmp(report->kind, "stack-overflow") == 0)
        fprintf(out, "recursion in %s", cycle);
    else if (report_class(report->kind) == CLASS_HANG)
        write_outermost(names, stack.count, out);
    else if (stack.count)
        write_innermost(stack.calls[0], names, stack.count, out);
    else
        fputs(report->kind, out);
    fclose(out);
    for (size_t i = 0; i < stack.count; i++)
        free(names[i]);
    return must(signature);
}

char *stack_title(const struct report *report) {
    struct stack stack;
    stack_of_user(report, &stack);
    if (!stack.count)
        return xstrdup(report->kind);
    const struct source_place *place = stack.calls->place;
    char *name = call_name(*stack.calls);
    char *title = place->line ? xformat("%s in %.200s (%s:%u)", report->kind, name,
                                        basename(place->file), place->line)
                              : xformat("%s in %.200s", report->kind, name);
    free(name);
    return title;
}
