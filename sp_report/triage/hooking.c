#include "sp_report/triage/hooking.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* We symbolise by ourselves, once for each address rather than for each run. */
#define SANITIZER_OPTIONS                                                                          \
    "symbolize=0:print_stacktrace=1:print_summary=1:report_error_type=1:print_legend=0:"           \
    "color=never:log_path=stderr:strip_path_prefix='':malloc_context_size=30:handle_segv=1:"       \
    "handle_sigbus=1:handle_sigfpe=1:handle_abort=0:handle_sigill=0:"                              \
    "verify_asan_link_order=0:" REPORT_FRAME_OPTION

/* Address space for the hook. */
#define HOOK_MEMORY (4U << 20)

__asm__(".pushsection .rodata\n"
        "triage_hook_begin: .incbin \"build/triage-hook.so\"\n"
        "triage_hook_end:\n"
        ".popsection");
extern const char triage_hook_begin[], triage_hook_end[];

static struct memory_file make_memory_file(const char *content, size_t size) {
    struct memory_file file = {.fd = memfd_create("afl-sp-triage", MFD_CLOEXEC)};
    if (file.fd < 0 || !write_all(file.fd, content, size))
        die("Cannot make a file in memory: %s.\n  Check 'ulimit -n' and the free memory.",
            strerror(errno));
    snprintf(file.path, sizeof file.path, "/proc/%d/fd/%d", getpid(), file.fd);
    return file;
}

void hooking_open(struct hooking *hooking, struct exec_config *config) {
    hooking->hook = make_memory_file(triage_hook_begin,
                                     (uintptr_t)triage_hook_end - (uintptr_t)triage_hook_begin);
    hooking->errors = make_memory_file("", 0);
    config->own_preload = hooking->hook.path;
    config->error_path = hooking->errors.path;
    config->sanitizer_options = SANITIZER_OPTIONS;
    config->memory_limit += config->memory_limit ? HOOK_MEMORY : 0;
}

void hooking_close(struct hooking *hooking) {
    close(hooking->hook.fd);
    close(hooking->errors.fd);
}

/* Where the part of the target's stderr that will be read begins. */
static off_t start_of_tail(const struct hooking *hooking) {
    return MAX(lseek(hooking->errors.fd, 0, SEEK_END) - (off_t)REPORT_TEXT_LIMIT, 0);
}

void hooking_trim(const struct hooking *hooking) {
    fallocate(hooking->errors.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
              start_of_tail(hooking));
}

void hooking_read(const struct hooking *hooking, struct report *report) {
    uint8_t *text = xcalloc(REPORT_TEXT_LIMIT, 1);
    ssize_t size = pread(hooking->errors.fd, text, REPORT_TEXT_LIMIT, start_of_tail(hooking));
    report_parse(report, (struct bytes){text, (size_t)MAX(size, 0)});
    free(text);
}
