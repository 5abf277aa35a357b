#include "sp_runtime/rewind/calls.h"

#include "sp_runtime/rewind/files.h"
#include "sp_runtime/rewind/mappings.h"
#include "sp_runtime/rewind/signals.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

/* Older headers lack these. */
#define CALL_CLONE3 435
#define NAME_A_MAPPING 0x53564d41

#define NS_PER_S INT64_C(1000000000)

static struct {
    bool has_snapshot;
    bool umask_changed, reads_cpu_time;
    long first_umask;
    int64_t first_cpu_ns, earlier_runs_ns;
} * self;

void sp_calls_open(void) {
    self = sp_store_take(sizeof *self);
}

static int64_t cpu_ns(void) {
    struct timespec now = {0};
    SP_RAW(clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void sp_calls_mark(void) {
    self->has_snapshot = true;
    self->umask_changed = false;
    self->first_cpu_ns = cpu_ns();
}

bool sp_calls_have_changed_settings(void) {
    return self->umask_changed;
}

void sp_calls_undo(void) {
    if (self->umask_changed)
        SP_RAW(umask, self->first_umask);
    self->umask_changed = false;
    if (self->reads_cpu_time)
        self->earlier_runs_ns = cpu_ns() - self->first_cpu_ns;
}

static enum sp_verdict serve_umask(struct sp_call *call) {
    sp_call_pass(call);
    if (!self->umask_changed)
        self->first_umask = call->result;
    self->umask_changed = true;
    return SP_SERVED;
}

/* A program that limits its own time must not be charged for earlier runs. Few ask, so a run's
 * start is noted only once one has. */
static int64_t own_cpu_ns(void) {
    int64_t now = cpu_ns();
    if (self->has_snapshot && !self->reads_cpu_time) {
        self->reads_cpu_time = true;
        self->earlier_runs_ns = now - self->first_cpu_ns;
    }
    return now - self->earlier_runs_ns;
}

static enum sp_verdict serve_clock(struct sp_call *call) {
    int which = (int)call->arg[0];
    sp_call_pass(call);
    if (call->result)
        return SP_SERVED;
    if (call->number == SYS_getrusage && which != RUSAGE_CHILDREN) {
        int64_t ns = own_cpu_ns();
        struct rusage *usage = sp_pointer(call->arg[1]);
        usage->ru_utime = (struct timeval){ns / NS_PER_S, ns % NS_PER_S / 1000};
        usage->ru_stime = (struct timeval){0};
    } else if (call->number == SYS_clock_gettime &&
               (which == CLOCK_PROCESS_CPUTIME_ID || which == CLOCK_THREAD_CPUTIME_ID)) {
        int64_t ns = own_cpu_ns();
        *(struct timespec *)sp_pointer(call->arg[1]) =
            (struct timespec){ns / NS_PER_S, ns % NS_PER_S};
    }
    return SP_SERVED;
}

/* It is made once, and holds for every run. */
static enum sp_verdict serve_setting(struct sp_call *call) {
    return self->has_snapshot ? sp_call_refuse(call) : sp_call_pass(call);
}

/* These limits would fall on our writes of the input, on all runs together, and on the store. */
static enum sp_verdict serve_limit(struct sp_call *call, int resource) {
    return resource == RLIMIT_FSIZE || resource == RLIMIT_CPU || resource == RLIMIT_AS
               ? sp_call_refuse(call)
               : serve_setting(call);
}

static enum sp_verdict serve_prctl(struct sp_call *call) {
    switch ((int)call->arg[0]) {
    case PR_GET_NAME:
    case PR_GET_DUMPABLE:
    case PR_CAPBSET_READ:
    case NAME_A_MAPPING:
        return sp_call_pass(call);
    case PR_SET_NAME:
    case PR_SET_NO_NEW_PRIVS:
        return serve_setting(call);
    default:
        return sp_call_refuse(call);
    }
}

static enum sp_verdict serve_mapping(struct sp_call *call) {
    if (call->number == SYS_mmap) {
        enum sp_verdict verdict = sp_files_before_mapping(call, self->has_snapshot);
        if (verdict != SP_SERVED)
            return verdict;
    }
    return self->has_snapshot ? sp_mappings_serve(call) : sp_call_pass(call);
}

static enum sp_verdict serve_clone(uint64_t flags) {
    return sp_obstructed(flags & CLONE_THREAD ? SP_OBSTACLE_THREAD : SP_OBSTACLE_CHILD);
}

enum sp_verdict sp_calls_serve(struct sp_call *call, uintptr_t stack) {
    switch (call->number) {
    case SYS_exit_group:
    case SYS_exit:
        return self->has_snapshot ? SP_EXITS : sp_obstructed(SP_OBSTACLE_NO_INPUT);

    case SYS_getpid:
    case SYS_gettid:
    case SYS_getppid:
    case SYS_getpgrp:
    case SYS_getpgid:
    case SYS_getsid:
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_getgid:
    case SYS_getegid:
    case SYS_getresuid:
    case SYS_getresgid:
    case SYS_getgroups:
    case SYS_getpriority:
    case SYS_getrlimit:
    case SYS_getcwd:
    case SYS_getcpu:
    case SYS_getrandom:
    case SYS_uname:
    case SYS_sysinfo:
    case SYS_sched_getaffinity:
    case SYS_sched_yield:
    case SYS_time:
    case SYS_gettimeofday:
    case SYS_clock_getres:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_futex:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_mincore:
    case SYS_msync:
        return sp_call_pass(call);

    case SYS_clock_gettime:
    case SYS_getrusage:
        return serve_clock(call);
    case SYS_umask:
        return serve_umask(call);

    case SYS_chdir:
    case SYS_fchdir:
    case SYS_setpriority:
    case SYS_sched_setaffinity:
        return serve_setting(call);
    case SYS_setrlimit:
        return serve_limit(call, (int)call->arg[0]);
    case SYS_prlimit64:
        return call->arg[2] ? serve_limit(call, (int)call->arg[1]) : sp_call_pass(call);
    case SYS_prctl:
        return serve_prctl(call);

    case SYS_sigaltstack:
        return self->has_snapshot && call->arg[0] ? sp_call_refuse(call) : sp_signals_serve(call);
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask:
        return sp_signals_serve(call);

    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_brk:
        return serve_mapping(call);

    case SYS_clone:
        return serve_clone(call->arg[0]);
    case CALL_CLONE3:
        return serve_clone(call->arg[0] ? *(const uint64_t *)sp_pointer(call->arg[0]) : 0);
    case SYS_fork:
    case SYS_vfork:
    case SYS_execve:
        return sp_obstructed(SP_OBSTACLE_CHILD);
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill:
    case SYS_alarm:
    case SYS_setitimer:
    case SYS_timer_create:
        return sp_obstructed(SP_OBSTACLE_SIGNAL);

    default:
        return sp_files_serve(call, stack, self->has_snapshot);
    }
}
