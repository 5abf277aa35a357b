#include "sp_runtime/net/signals.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/faults.h"
#include "sp_runtime/net/processes.h"
#include "sp_runtime/rewind/sessions.h"

#include <sys/time.h>
#include <sys/wait.h>

#define BIT SP_SIGNAL_BIT
#define HARMLESS                                                                                   \
    (BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH) | BIT(SIGSTOP) | BIT(SIGTSTP) |     \
     BIT(SIGTTIN) | BIT(SIGTTOU))
#define RED_ZONE 128

/* It begins as the kernel's does, so that a stack can be traced through it. */
struct handler_frame {
    void (*restorer)(void);
    ucontext_t context;
    siginfo_t info;
    struct sp_frame interrupted;
};

static struct process {
    uint64_t pending;
    int sender, child, child_status; /* Of the latest signals. */
    bool ignores_children;
} world[SP_PROCESS_LIMIT];

static struct {
    uint64_t alarm_at, alarm_interval; /* The first is 0 without an alarm. */
    uint64_t ignored;
    int timers;
    struct thread {
        uint64_t blocked, pending;
        uint64_t wait_mask;
        bool has_wait_mask;
    } * threads;
    struct sp_action actions[SP_SIGNALS + 1];
} self;

static struct thread *own_thread(void) {
    return &self.threads[sp_thread_number()];
}

static struct process *own_process(void) {
    return &world[sp_process_number()];
}

static void set_action(int signal, const struct sp_action *action) {
    bool is_ignored = (uintptr_t)action->handle == (uintptr_t)SIG_IGN;
    self.actions[signal] = *action;
    self.ignored &= ~BIT(signal);
    self.ignored |= is_ignored || (!action->handle && BIT(signal) & HARMLESS) ? BIT(signal) : 0;
    if (signal == SIGCHLD)
        own_process()->ignores_children = is_ignored || action->flags & SA_NOCLDWAIT;
}

void sp_signals_simulate(void) {
    sp_baton_carry(world, sizeof world, NULL);
    self.threads = sp_net_memory(SP_THREAD_LIMIT * sizeof *self.threads);
    for (int signal = 1; signal <= SP_SIGNALS; signal++) {
        struct sp_action action = {0};
        SP_RAW(rt_sigaction, signal, NULL, &action, sizeof action.mask);
        set_action(signal, &action);
        if (action.handle && !sp_is_fatal(signal))
            sp_action_set(signal, &(struct sp_action){0});
    }
}

void sp_signals_begin_thread(int number) {
    self.threads[number] = (struct thread){.blocked = own_thread()->blocked};
}

void sp_signals_share(uint32_t child) {
    world[child] = (struct process){.ignores_children = own_process()->ignores_children};
}

void sp_signals_become_child(void) {
    self.alarm_at = own_thread()->pending = 0;
}

void sp_signals_raise(int signal) {
    own_thread()->pending |= BIT(signal);
}

bool sp_signals_tell_parent(uint32_t parent, int child_id, int status) {
    world[parent].pending |= BIT(SIGCHLD);
    world[parent].child = child_id;
    world[parent].child_status = status;
    sp_processes_stir(UINT64_C(1) << parent);
    sp_threads_note_progress();
    return !world[parent].ignores_children;
}

void sp_signals_describe(siginfo_t *info, int signal, int id, int status) {
    sp_zero(info, sizeof *info);
    info->si_signo = signal;
    info->si_pid = id;
    if (signal == SIGCHLD) {
        info->si_code = WIFEXITED(status) ? CLD_EXITED : CLD_KILLED;
        info->si_status = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    }
}

uint64_t sp_signals_pending(uint64_t set) {
    if (self.alarm_at && self.alarm_at <= sp_clock_now()) {
        own_process()->pending |= BIT(SIGALRM);
        self.alarm_at = self.alarm_interval ? sp_clock_now() + self.alarm_interval : 0;
    }
    return (own_thread()->pending | own_process()->pending) & set;
}

int sp_signals_take(uint64_t set, siginfo_t *info) {
    struct process *process = own_process();
    int signal = __builtin_ffsll((long long)sp_signals_pending(set));
    if (!signal)
        return 0;
    bool is_own = own_thread()->pending & BIT(signal);
    *(is_own ? &own_thread()->pending : &process->pending) &= ~BIT(signal);
    if (info) {
        int sender = is_own ? sp_process_id() : process->sender;
        sp_signals_describe(info, signal, signal == SIGCHLD ? process->child : sender,
                            process->child_status);
        info->si_code = is_own ? SI_TKILL : info->si_code;
    }
    return signal;
}

void sp_signals_wait_with(const uint64_t *mask) {
    own_thread()->wait_mask = mask ? *mask & ~SP_UNTOUCHABLE : 0;
    own_thread()->has_wait_mask = mask;
}

static uint64_t mask_in_force(const struct thread *thread) {
    return thread->has_wait_mask ? thread->wait_mask : thread->blocked;
}

/* Those that are ignored are dropped on the way. */
static uint64_t deliverable(void) {
    uint64_t due = sp_signals_pending(~mask_in_force(own_thread()));
    if (due & self.ignored) {
        own_thread()->pending &= ~(due & self.ignored);
        own_process()->pending &= ~(due & self.ignored);
    }
    return due & ~self.ignored;
}

static bool can_restart(long number) {
    static const short never[] = {
        SYS_poll,          SYS_ppoll,           SYS_select,      SYS_pselect6,
        SYS_epoll_wait,    SYS_pause,           SYS_nanosleep,   SYS_clock_nanosleep,
        SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_epoll_pwait, SP_CALL_EPOLL_PWAIT2};
    for (size_t i = 0; i < sizeof never / sizeof *never; i++)
        if (number == never[i])
            return false;
    return true;
}

long sp_signals_interrupt(struct sp_call *call) {
    uint64_t due = deliverable();
    if (self.alarm_at)
        sp_thread_wake_at(self.alarm_at);
    if (!due)
        return SP_BLOCKED;
    bool restarts = self.actions[__builtin_ffsll((long long)due)].flags & SA_RESTART;
    return restarts && can_restart(call->number) ? SP_REPEAT : -EINTR;
}

static void enter_handler(struct sp_frame *frame, struct handler_frame *room, int signal) {
    static const int preserved[] = {REG_RBX, REG_RBP, REG_R12, REG_R13, REG_R14, REG_R15};
    struct sp_action action = self.actions[signal];
    struct thread *thread = own_thread();
    greg_t *registers = room->context.uc_mcontext.gregs;
    sp_zero(&room->context, sizeof room->context);
    sp_copy(&room->interrupted, frame, sizeof *frame);
    for (size_t i = 0; i < sizeof preserved / sizeof *preserved; i++)
        registers[preserved[i]] = frame->preserved[i];
    registers[REG_RIP] = (greg_t)frame->resume_at;
    registers[REG_RSP] = (greg_t)frame->stack;
    room->context.uc_sigmask.__val[0] = thread->blocked;
    room->restorer = action.flags & SP_HAS_RESTORER ? action.restorer : sp_signal_return;

    thread->blocked = sp_mask_after(mask_in_force(thread), SIG_BLOCK,
                                    action.mask | (action.flags & SA_NODEFER ? 0 : BIT(signal)));
    if (action.flags & SA_RESETHAND)
        set_action(signal, &(struct sp_action){0});
    frame->call = (struct sp_call){.arg = {signal, (long)&room->info, (long)&room->context}};
    frame->resume_at = (uintptr_t)action.handle;
    frame->stack = (uintptr_t)room;
}

bool sp_signals_deliver(struct sp_frame *frame) {
    if (frame->call.result != -EINTR)
        own_thread()->has_wait_mask = false;
    uint64_t due = deliverable();
    int signal = __builtin_ffsll((long long)due);
    if (due && !self.actions[signal].handle) {
        sp_process_exit(signal);
        return false;
    }
    if (due) {
        uintptr_t top = (frame->stack - RED_ZONE - sizeof(struct handler_frame)) & ~UINT64_C(15);
        struct handler_frame *room = sp_pointer(top - sizeof room->restorer);
        sp_signals_take(BIT(signal), &room->info);
        enter_handler(frame, room, signal);
    }
    own_thread()->has_wait_mask = false;
    if (frame->call.result == SP_REPEAT)
        sp_frame_repeat(frame);
    return true;
}

static long leave_handler(struct sp_call *call) {
    struct sp_frame *frame = sp_frame_of(call);
    const struct handler_frame *room = sp_pointer(frame->stack - sizeof room->restorer);
    own_thread()->blocked = room->context.uc_sigmask.__val[0] & ~SP_UNTOUCHABLE;
    sp_copy(frame, &room->interrupted, sizeof *frame);
    sp_sessions_mend_frame(frame);
    return call->result;
}

static long change_action(int signal, const struct sp_action *wanted, struct sp_action *old) {
    if (signal < 1 || signal > SP_SIGNALS || (wanted && BIT(signal) & SP_UNTOUCHABLE))
        return -EINVAL;
    struct sp_action before = self.actions[signal];
    if (wanted)
        set_action(signal, wanted);
    if (old)
        *old = before;
    return 0;
}

static long change_mask(int how, const uint64_t *set, uint64_t *old) {
    uint64_t before = own_thread()->blocked;
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return -EINVAL;
    if (set)
        own_thread()->blocked = sp_mask_after(before, how, *set);
    if (old)
        *old = before;
    return 0;
}

static long send_to_processes(struct sp_call *call, int id, int signal) {
    uint64_t set = sp_processes_named(id);
    if (signal < 0 || signal > SP_SIGNALS || !set)
        return set ? -EINVAL : -ESRCH;
    if (set & sp_process_bit() && sp_is_fatal(signal))
        return sp_die_of(call, signal);
    for (uint64_t left = signal ? set : 0; left; left &= left - 1) {
        world[__builtin_ctzll(left)].pending |= BIT(signal);
        world[__builtin_ctzll(left)].sender = sp_process_id();
    }
    sp_processes_stir(set);
    return 0;
}

static long send_to_thread(struct sp_call *call, int id, int signal) {
    int number = sp_thread_find(id);
    if (number < 0 || signal <= 0 || signal > SP_SIGNALS || sp_is_fatal(signal))
        return send_to_processes(call, number < 0 ? id : sp_process_id(), signal);
    self.threads[number].pending |= BIT(signal);
    sp_threads_note_progress();
    return 0;
}

static struct itimerval read_alarm(void) {
    uint64_t now = sp_clock_now();
    return (struct itimerval){sp_timeval_of(self.alarm_interval),
                              sp_timeval_of(self.alarm_at > now ? self.alarm_at - now : 0)};
}

static void set_alarm(uint64_t span_ns, uint64_t interval_ns) {
    self.alarm_at = span_ns && span_ns != SP_FOREVER ? sp_clock_now() + span_ns : 0;
    self.alarm_interval = interval_ns == SP_FOREVER ? 0 : interval_ns;
}

static long serve_alarm(unsigned seconds) {
    struct timeval left = read_alarm().it_value;
    set_alarm(seconds * SP_SECOND, 0);
    return left.tv_sec + (left.tv_usec >= 500000 || (!left.tv_sec && left.tv_usec));
}

/* The timers of CPU time never fire. */
static long serve_timer(long which, const struct itimerval *wanted, struct itimerval *old) {
    struct itimerval before = which == ITIMER_REAL ? read_alarm() : (struct itimerval){0};
    if (wanted && which == ITIMER_REAL)
        set_alarm(sp_span_of_micros(&wanted->it_value), sp_span_of_micros(&wanted->it_interval));
    if (old)
        *old = before;
    return 0;
}

static long await_signal(struct sp_call *call) {
    int signal = sp_signals_take(*(const uint64_t *)SP_ARG(0), SP_ARG(1));
    return signal ? signal : sp_thread_wait(sp_span_of(SP_ARG(2)), -EAGAIN);
}

long sp_signals_serve_call(struct sp_call *call) {
    int first = (int)call->arg[0], second = (int)call->arg[1];
    switch (call->number) {
    case SYS_rt_sigprocmask:
        return change_mask(first, SP_ARG(1), SP_ARG(2));
    case SYS_rt_sigaction:
        return change_action(first, SP_ARG(1), SP_ARG(2));
    case SYS_rt_sigreturn:
        return leave_handler(call);
    case SYS_rt_sigpending:
        *(uint64_t *)SP_ARG(0) = sp_signals_pending(own_thread()->blocked);
        return 0;
    case SYS_rt_sigsuspend:
        sp_signals_wait_with(SP_ARG(0));
        return SP_BLOCKED;
    case SYS_pause:
        return SP_BLOCKED;
    case SYS_rt_sigtimedwait:
        return await_signal(call);
    case SYS_sigaltstack:
        if (call->arg[1])
            *(stack_t *)SP_ARG(1) = (stack_t){.ss_flags = SS_DISABLE};
        return 0;
    case SYS_kill:
    case SYS_rt_sigqueueinfo:
        return send_to_processes(call, first, second);
    case SYS_tkill:
        return send_to_thread(call, first, second);
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo:
        return send_to_thread(call, second, (int)call->arg[2]);
    case SYS_alarm:
        return serve_alarm(first);
    case SYS_setitimer:
        return serve_timer(first, SP_ARG(1), SP_ARG(2));
    case SYS_getitimer:
        return serve_timer(first, NULL, SP_ARG(1));
    case SYS_timer_create: /* These never fire either. */
        *(int *)SP_ARG(2) = self.timers++;
        return 0;
    case SYS_timer_settime:
    case SYS_timer_gettime:
    case SYS_timer_getoverrun:
    case SYS_timer_delete:
        return 0;
    default:
        return SP_NOT_MINE;
    }
}
