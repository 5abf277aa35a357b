#include "sp_report/triage/examiner.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/monotonic.h"
#include "sp_report/triage/hook.h"
#include "sp_report/triage/hooking.h"
#include "sp_report/triage/stack.h"
#include "sp_report/triage/symbols.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Some crashes depend on the address layout, which only a new start changes. */
#define TRIES_PER_LAYOUT 10
#define LEAST_TRIES 3
#define SANITIZER_SLOWDOWN 10

struct examiner {
    struct exec_config config;
    bool (*keep_going)(void *context);
    void *context;
    const char *users_env;
    char *target_env;
    enum { HOOK_HIDDEN, HOOK_STAYS, HOOK_MUST_HIDE } hook_mode;
    struct hooking hooking;
    struct executor *ex;
    struct symbols *symbols;
    struct finding finding;
    int exit_code;
    enum exec_outcome outcome;
    bool abandoned;
    struct examiner *next;
    struct examiner *latest; /* Of this one and those after it, the one that ran last. */
};

static bool keep_going(void *context) {
    struct examiner *examiner = context;
    hooking_trim(&examiner->hooking);
    examiner->abandoned |= !examiner->keep_going(examiner->context);
    return !examiner->abandoned;
}

/* The driver must not take the report elsewhere, but its variables are left as they are if the
 * user has not set them. */
static void set_variables(struct examiner *examiner) {
    const char *path = examiner->hooking.errors.path, *users = examiner->users_env;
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
    examiner->users_env = target->target_env ? target->target_env : "";

    struct exec_config *config = &examiner->config;
    *config = *target;
    hooking_open(&examiner->hooking, config);
    config->kill_signal = HOOK_HANG_SIGNAL;
    config->show_output = false;
    config->keep_going = keep_going;
    config->context = examiner;
    set_variables(examiner);
    return examiner->latest = examiner;
}

struct examiner *examiner_open_before(const struct exec_config *target, struct examiner *next) {
    struct examiner *examiner = examiner_open(target);
    examiner->next = next;
    return examiner;
}

static void forget_finding(struct examiner *examiner) {
    report_free(&examiner->finding.report);
    free(examiner->finding.signature);
    examiner->finding = (struct finding){0};
}

void examiner_close(struct examiner *examiner) {
    if (examiner->next)
        examiner_close(examiner->next);
    exec_close(examiner->ex);
    forget_finding(examiner);
    if (examiner->symbols)
        symbols_close(examiner->symbols);
    hooking_close(&examiner->hooking);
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
    hooking_read(&examiner->hooking, report);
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
    if (ftruncate(examiner->hooking.errors.fd, 0) != 0)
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

static enum rerun run_in_one_build(struct examiner *examiner, struct examination run) {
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

enum rerun examiner_run(struct examiner *examiner, struct examination run) {
    enum rerun rerun = run_in_one_build(examiner->latest = examiner, run);
    if (!examiner->next || (rerun != RERUN_CLEAN && rerun != RERUN_HANG))
        return rerun;
    enum rerun of_others = examiner_run(examiner->next, run);
    examiner->latest = examiner->next->latest;
    if (rerun == RERUN_CLEAN || of_others != RERUN_CLEAN)
        return of_others;
    /* Only this build's sanitizer is slow, and it has not yet shown that nothing is wrong. */
    run.timeout_ms *= SANITIZER_SLOWDOWN;
    return run_in_one_build(examiner->latest = examiner, run);
}

static void restart_builds(const struct examiner *examiner) {
    exec_restart(examiner->ex);
    if (examiner->next)
        restart_builds(examiner->next);
}

enum rerun examiner_insist(struct examiner *examiner, struct examination run, unsigned *tries,
                           uint64_t until_ns) {
    unsigned most = *tries;
    enum rerun rerun = RERUN_CLEAN;
    for (*tries = 0; rerun == RERUN_CLEAN && *tries < most &&
                     (*tries < LEAST_TRIES || monotonic_ns() < until_ns);
         ++*tries) {
        if (*tries && *tries % TRIES_PER_LAYOUT == 0)
            restart_builds(examiner);
        rerun = examiner_run(examiner, run);
    }
    return rerun;
}

const struct finding *examiner_finding(const struct examiner *examiner) {
    return &examiner->latest->finding;
}

char *const *examiner_command(const struct examiner *examiner) {
    return examiner->latest->config.argv;
}

const struct exec_info *examiner_target(const struct examiner *examiner) {
    return exec_info(examiner->latest->ex);
}

char *examiner_explain(struct examiner *examiner) {
    examiner = examiner->latest;
    struct report *report = &examiner->finding.report;
    if (examiner->finding.signature)
        symbols_look_up(examiner->symbols, report, report->frame_count);
    else if (!report->text)
        hooking_read(&examiner->hooking, report);
    char *text = report_render(report);
    if (!examiner->finding.signature || report->frame_count)
        return text;
    char *ending = xformat("%s: %s; no stack was printed.\n", report->kind, report->message);
    char *clean = escape_to_utf8(ending);
    append_text(&text, "", clean);
    free(clean);
    free(ending);
    return text;
}
