#include "sp_report/triage/examiner.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"
#include "sp_base/monotonic.h"
#include "sp_report/triage/hook.h"
#include "sp_report/triage/stack.h"
#include "sp_report/triage/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* We symbolise by ourselves, once for each address rather than for each run. */
#define SANITIZER_OPTIONS                                                                          \
    "symbolize=0:print_stacktrace=1:print_summary=1:report_error_type=1:print_legend=0:"           \
    "color=never:log_path=stderr:strip_path_prefix='':malloc_context_size=30:handle_segv=1:"       \
    "handle_sigbus=1:handle_sigfpe=1:handle_abort=0:handle_sigill=0:"                              \
    "verify_asan_link_order=0:" REPORT_FRAME_OPTION

/* Address space for the hook and the unwinder that it loads. */
#define HOOK_MEMORY (4U << 20)

__asm__(".pushsection .rodata\n"
        "triage_hook_begin: .incbin \"build/triage-hook.so\"\n"
        "triage_hook_end:\n"
        ".popsection");
extern const char triage_hook_begin[], triage_hook_end[];

/* Other processes reach it by its path. */
struct memory_file {
    int fd;
    char path[48];
};

struct examiner {
    struct exec_config config;
    bool (*keep_going)(void *context);
    void *context;
    char *preload, *target_env;
    struct memory_file hook, errors;
    struct executor *ex;
    struct symbols *symbols;
    struct finding finding;
    int exit_code;
    enum exec_outcome outcome;
    bool abandoned;
};

static struct memory_file make_memory_file(const char *content, size_t size) {
    struct memory_file file = {.fd = memfd_create("afl-sp-triage", MFD_CLOEXEC)};
    if (file.fd < 0 || !write_all(file.fd, content, size))
        die("Cannot make a file in memory: %s.\n  Check 'ulimit -n' and the free memory.",
            strerror(errno));
    snprintf(file.path, sizeof file.path, "/proc/%d/fd/%d", getpid(), file.fd);
    return file;
}

/* Where the part of the target's stderr that will be read begins. */
static off_t start_of_tail(const struct examiner *examiner) {
    return MAX(lseek(examiner->errors.fd, 0, SEEK_END) - (off_t)REPORT_TEXT_LIMIT, 0);
}

/* Also keeps a target that prints without end from filling the memory. */
static bool keep_going(void *context) {
    struct examiner *examiner = context;
    fallocate(examiner->errors.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
              start_of_tail(examiner));
    examiner->abandoned |= !examiner->keep_going(examiner->context);
    return !examiner->abandoned;
}

struct examiner *examiner_open(const struct exec_config *target) {
    struct examiner *examiner = xcalloc(1, sizeof *examiner);
    examiner->keep_going = target->keep_going;
    examiner->context = target->context;
    examiner->hook = make_memory_file(triage_hook_begin,
                                      (uintptr_t)triage_hook_end - (uintptr_t)triage_hook_begin);
    examiner->errors = make_memory_file("", 0);
    const char *preload = target->preload ? target->preload : getenv("LD_PRELOAD");
    examiner->preload = xformat("%s %s", preload ? preload : "", examiner->hook.path);
    examiner->target_env = xformat(
        "%s " HOOK_FILE_VARIABLE "=%s AFL_DRIVER_STDERR_DUPLICATE_FILENAME=%s "
        "AFL_DRIVER_CLOSE_FD_MASK=0",
        target->target_env ? target->target_env : "", examiner->errors.path, examiner->errors.path);

    struct exec_config *config = &examiner->config;
    *config = *target;
    config->preload = examiner->preload;
    config->target_env = examiner->target_env;
    config->error_path = examiner->errors.path;
    config->sanitizer_options = SANITIZER_OPTIONS;
    config->memory_limit += config->memory_limit ? HOOK_MEMORY : 0;
    config->show_output = false;
    config->keep_going = keep_going;
    config->context = examiner;
    return examiner;
}

static void forget_finding(struct examiner *examiner) {
    report_free(&examiner->finding.report);
    free(examiner->finding.signature);
    examiner->finding = (struct finding){0};
}

void examiner_close(struct examiner *examiner) {
    exec_close(examiner->ex);
    forget_finding(examiner);
    if (examiner->symbols)
        symbols_close(examiner->symbols);
    close(examiner->hook.fd);
    close(examiner->errors.fd);
    free(examiner->preload);
    free(examiner->target_env);
    free(examiner);
}

void examiner_set_timeout(struct examiner *examiner, uint32_t timeout_ms) {
    examiner->config.timeout_ms = timeout_ms;
}

static bool take_result(void *context, const struct exec_result *result) {
    struct examiner *examiner = context;
    if (result->outcome == EXEC_OK)
        return true;
    examiner->outcome = result->outcome;
    examiner->exit_code = result->exit_code;
    examiner->finding.signal = result->signal;
    examiner->finding.inputs_run += result->index + 1;
    return false;
}

/* Batches are cut where they are full; one process runs them all. */
static void run_inputs(struct examiner *examiner, const struct bytes *inputs, size_t count) {
    examiner->outcome = EXEC_OK;
    for (size_t next = 0; next < count && examiner->outcome == EXEC_OK && keep_going(examiner);) {
        size_t first = examiner->finding.inputs_run = next;
        while (next < count && exec_add(examiner->ex, inputs[next]))
            next++;
        if (next == first)
            return; /* It is longer than any input that the target is given. */
        exec_run(examiner->ex, first ? 0 : EXEC_FRESH, take_result, examiner);
    }
}

static void read_finding(struct examiner *examiner) {
    struct finding *finding = &examiner->finding;
    struct report *report = &finding->report;
    uint8_t *text = xcalloc(REPORT_TEXT_LIMIT, 1);
    ssize_t size = pread(examiner->errors.fd, text, REPORT_TEXT_LIMIT, start_of_tail(examiner));
    report_parse(report, (struct bytes){text, (size_t)MAX(size, 0)});
    free(text);
    if (!*report->kind && finding->signal) {
        snprintf(report->kind, sizeof report->kind, "signal-%d", finding->signal);
        snprintf(report->message, sizeof report->message, "%s", strsignal(finding->signal));
    } else if (!*report->kind) {
        snprintf(report->kind, sizeof report->kind, "exit-%d", examiner->exit_code);
        snprintf(report->message, sizeof report->message,
                 "an exit code or a limit made it a crash");
    }
    if (!examiner->symbols)
        examiner->symbols = symbols_open(keep_going, examiner);
    symbols_look_up(examiner->symbols, report, report->crash_depth);
    finding->signature = stack_signature(report);
}

enum rerun examiner_run(struct examiner *examiner, const struct bytes *inputs, size_t count) {
    forget_finding(examiner);
    examiner->abandoned = false;
    if (!examiner->ex && !(examiner->ex = exec_open(&examiner->config)))
        return RERUN_ABANDONED;
    exec_set_timeout(examiner->ex, examiner->config.timeout_ms);
    if (ftruncate(examiner->errors.fd, 0) != 0)
        return RERUN_ABANDONED;
    uint64_t began = monotonic_ns();
    run_inputs(examiner, inputs, count);
    examiner->finding.run_ms = (monotonic_ns() - began) / NS_PER_MS;
    if (examiner->outcome == EXEC_CRASH)
        read_finding(examiner);
    if (examiner->abandoned)
        return RERUN_ABANDONED;
    return examiner->outcome == EXEC_CRASH ? RERUN_CRASH : RERUN_CLEAN;
}

const struct finding *examiner_finding(const struct examiner *examiner) {
    return &examiner->finding;
}

char *examiner_explain(struct examiner *examiner) {
    struct report *report = &examiner->finding.report;
    symbols_look_up(examiner->symbols, report, report->frame_count);
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    report_render(report, out);
    if (!report->frame_count)
        fprintf(out, "%s: %s; no stack was printed.\n", report->kind, report->message);
    fclose(out);
    char *clean = escape_to_utf8(must(text));
    free(text);
    return clean;
}
