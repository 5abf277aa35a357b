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
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* We symbolise by ourselves, once for each address rather than for each run. */
#define SANITIZER_OPTIONS                                                                          \
    "symbolize=0:print_stacktrace=1:print_summary=1:report_error_type=1:print_legend=0:"           \
    "color=never:log_path=stderr:strip_path_prefix='':malloc_context_size=30:handle_segv=1:"       \
    "handle_sigbus=1:handle_sigfpe=1:handle_abort=0:handle_sigill=0:"                              \
    "verify_asan_link_order=0:" REPORT_FRAME_OPTION

/* Some crashes depend on the address layout, which only a new start changes. */
#define TRIES_PER_LAYOUT 10
#define LEAST_TRIES 3

/* Address space for the hook. */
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
    const char *users_env;
    char *target_env;
    enum { HOOK_HIDDEN, HOOK_STAYS, HOOK_MUST_HIDE } hook_mode;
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

/* The driver must not take the report elsewhere, but its variables are left as they are if the
 * user has not set them. */
static void set_variables(struct examiner *examiner) {
    const char *path = examiner->errors.path, *users = examiner->users_env;
    const char *log = "AFL_DRIVER_STDERR_DUPLICATE_FILENAME", *mask = "AFL_DRIVER_CLOSE_FD_MASK";
    char *diverted = getenv(log) || strstr(users, log) ? xformat("%s=%s", log, path) : xstrdup("");
    free(examiner->target_env);
    examiner->config.target_env = examiner->target_env =
        xformat("%s " HOOK_FILE_VARIABLE "=%s %s %s %s", users, path, diverted,
                getenv(mask) || strstr(users, mask) ? "AFL_DRIVER_CLOSE_FD_MASK=0" : "",
                examiner->hook_mode == HOOK_STAYS ? HOOK_STAYS_VARIABLE "=1" : "");
    free(diverted);
}

struct examiner *examiner_open(const struct exec_config *target) {
    struct examiner *examiner = xcalloc(1, sizeof *examiner);
    examiner->keep_going = target->keep_going;
    examiner->context = target->context;
    examiner->hook = make_memory_file(triage_hook_begin,
                                      (uintptr_t)triage_hook_end - (uintptr_t)triage_hook_begin);
    examiner->errors = make_memory_file("", 0);
    examiner->users_env = target->target_env ? target->target_env : "";

    struct exec_config *config = &examiner->config;
    *config = *target;
    config->own_preload = examiner->hook.path;
    config->error_path = examiner->errors.path;
    config->sanitizer_options = SANITIZER_OPTIONS;
    config->memory_limit += config->memory_limit ? HOOK_MEMORY : 0;
    config->kill_signal = HOOK_HANG_SIGNAL;
    config->show_output = false;
    config->keep_going = keep_going;
    config->context = examiner;
    set_variables(examiner);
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
    free(examiner->target_env);
    free(examiner);
}

static bool take_result(void *context, const struct exec_result *result) {
    struct examiner *examiner = context;
    /* A process that is slow to leave says nothing of its inputs. */
    if (result->outcome == EXEC_OK || (result->outcome == EXEC_TIMEOUT && result->at_exit))
        return true;
    examiner->outcome = result->outcome;
    examiner->exit_code = result->exit_code;
    examiner->finding.signal = result->signal;
    examiner->finding.at_exit = result->at_exit;
    examiner->finding.inputs_run += result->index + 1;
    return false;
}

/* Batches are cut where they are full; one process runs them all. */
static void run_inputs(struct examiner *examiner, struct examination run) {
    bool exits = !run.skips_exit && exec_info(examiner->ex)->judges_exits;
    examiner->outcome = EXEC_OK;
    for (size_t next = 0;
         next < run.count && examiner->outcome == EXEC_OK && keep_going(examiner);) {
        size_t first = examiner->finding.inputs_run = next;
        while (next < run.count && exec_add(examiner->ex, run.inputs[next]))
            next++;
        exec_run(examiner->ex,
                 (first ? 0 : EXEC_FRESH) | (exits && next == run.count ? EXEC_THEN_EXIT : 0),
                 take_result, examiner);
    }
}

static void read_report(struct examiner *examiner) {
    uint8_t *text = xcalloc(REPORT_TEXT_LIMIT, 1);
    ssize_t size = pread(examiner->errors.fd, text, REPORT_TEXT_LIMIT, start_of_tail(examiner));
    report_parse(&examiner->finding.report, (struct bytes){text, (size_t)MAX(size, 0)});
    free(text);
}

/* For a run that printed no kind. */
static void name_ending(struct examiner *examiner) {
    struct report *report = &examiner->finding.report;
    int signal = examiner->finding.signal;
    if (signal) {
        snprintf(report->kind, sizeof report->kind, "signal-%d", signal);
        snprintf(report->message, sizeof report->message, "%s", strsignal(signal));
    } else if (exec_info(examiner->ex)->checked && !examiner->finding.at_exit) {
        snprintf(report->kind, sizeof report->kind, REPORT_EXIT_KIND);
        snprintf(report->message, sizeof report->message, "fuzz target called _exit(%d)",
                 examiner->exit_code);
    } else {
        snprintf(report->kind, sizeof report->kind, "exit-%d", examiner->exit_code);
        snprintf(report->message, sizeof report->message,
                 "an exit code or a limit made it a crash");
    }
}

static void read_finding(struct examiner *examiner) {
    struct report *report = &examiner->finding.report;
    read_report(examiner);
    if (examiner->outcome == EXEC_TIMEOUT) {
        snprintf(report->kind, sizeof report->kind, HOOK_HANG_KIND);
        snprintf(report->message, sizeof report->message, "the run did not end");
    } else if (!*report->kind) {
        name_ending(examiner);
    }
    if (!examiner->symbols)
        examiner->symbols = symbols_open(keep_going, examiner);
    symbols_look_up(examiner->symbols, report, report->crash_depth);
    examiner->finding.signature = stack_signature(report);
}

static enum rerun run_once(struct examiner *examiner, struct examination run) {
    forget_finding(examiner);
    examiner->abandoned = false;
    if (!examiner->ex && !(examiner->ex = exec_open(&examiner->config)))
        return RERUN_ABANDONED;
    exec_set_timeout(examiner->ex, run.timeout_ms);
    if (ftruncate(examiner->errors.fd, 0) != 0)
        return RERUN_ABANDONED;
    uint64_t began = monotonic_ns();
    run_inputs(examiner, run);
    examiner->finding.run_ms = (monotonic_ns() - began) / NS_PER_MS;
    if (examiner->outcome != EXEC_OK)
        read_finding(examiner);
    if (examiner->abandoned)
        return RERUN_ABANDONED;
    return examiner->outcome == EXEC_OK      ? RERUN_CLEAN
           : examiner->outcome == EXEC_CRASH ? RERUN_CRASH
                                             : RERUN_HANG;
}

static void set_hook_mode(struct examiner *examiner, int mode) {
    exec_close(examiner->ex);
    examiner->ex = NULL;
    examiner->hook_mode = mode;
    set_variables(examiner);
}

enum rerun examiner_run(struct examiner *examiner, struct examination run) {
    enum rerun rerun = run_once(examiner, run);
    bool was_signal = rerun == RERUN_HANG || (rerun == RERUN_CRASH && examiner->finding.signal);
    if (!was_signal || examiner->finding.report.frame_count || examiner->hook_mode != HOOK_HIDDEN)
        return rerun;
    /* The hook may have been lost at an exec, as behind a script. */
    struct finding stackless = examiner->finding;
    examiner->finding = (struct finding){0};
    set_hook_mode(examiner, HOOK_STAYS);
    if (run_once(examiner, run) == rerun && examiner->finding.report.frame_count) {
        report_free(&stackless.report);
        free(stackless.signature);
        return rerun;
    }
    forget_finding(examiner);
    examiner->finding = stackless;
    set_hook_mode(examiner, HOOK_MUST_HIDE);
    return rerun;
}

enum rerun examiner_insist(struct examiner *examiner, struct examination run, unsigned *tries,
                           uint64_t until_ns) {
    unsigned most = *tries;
    enum rerun rerun = RERUN_CLEAN;
    for (*tries = 0; rerun == RERUN_CLEAN && *tries < most &&
                     (*tries < LEAST_TRIES || monotonic_ns() < until_ns);
         ++*tries) {
        if (*tries && *tries % TRIES_PER_LAYOUT == 0)
            exec_restart(examiner->ex);
        rerun = examiner_run(examiner, run);
    }
    return rerun;
}

const struct finding *examiner_finding(const struct examiner *examiner) {
    return &examiner->finding;
}

const struct exec_info *examiner_target(const struct examiner *examiner) {
    return exec_info(examiner->ex);
}

char *examiner_explain(struct examiner *examiner) {
    struct report *report = &examiner->finding.report;
    if (examiner->finding.signature)
        symbols_look_up(examiner->symbols, report, report->frame_count);
    else if (!report->text)
        read_report(examiner);
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    report_render(report, out);
    if (examiner->finding.signature && !report->frame_count)
        fprintf(out, "%s: %s; no stack was printed.\n", report->kind, report->message);
    fclose(out);
    char *clean = escape_to_utf8(must(text));
    free(text);
    return clean;
}
