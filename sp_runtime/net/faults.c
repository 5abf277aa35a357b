#include "sp_runtime/net/faults.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/kernel.h"

#define STACK_BYTES (128 << 10)
#define BIT SP_SIGNAL_BIT
#define CRASHES                                                                                    \
    (BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGABRT) |        \
     BIT(SIGSYS))

static struct {
    bool is_guarding;
    int hang_signal; /* The fuzzer's, if triage has a handler for it. */
    void *escape[5];
    struct sp_action earlier[SIGSYS + 1];
} self;

bool sp_is_fatal(int signal) {
    return signal > 0 && (BIT(signal) & CRASHES || signal == self.hang_signal);
}

static void let_go(struct sp_frame *frame) {
    sp_gate_close(frame);
    sp_kernel_restore_stderr();
}

static _Noreturn void escape(void) {
    __builtin_longjmp(self.escape, 1);
}

/* A fault comes again once this has returned, and then goes to the handler that was there first. */
static void on_signal(int signal, siginfo_t *info, void *context) {
    if (signal == SIGSYS && sp_gate_trap(info, context))
        return;
    if (signal != SIGSYS && info->si_code > 0 && sp_gate_is_serving() && self.is_guarding) {
        ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] = (greg_t)escape;
        return;
    }
    let_go(NULL);
    sp_action_set(signal, &self.earlier[signal]);
    if (info->si_code <= 0 || signal == SIGSYS)
        SP_RAW(kill, SP_RAW(getpid, 0), signal);
}

/* A signal's frame would leave bytes on a thread's stack, and only where there is no shortcut. */
void sp_faults_open(void) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGSYS};
    stack_t present = {0};
    SP_RAW(sigaltstack, NULL, &present);
    if (present.ss_flags & SS_DISABLE) {
        stack_t own = {.ss_sp = sp_net_memory(STACK_BYTES), .ss_size = STACK_BYTES};
        SP_RAW(sigaltstack, &own);
    }
    struct sp_action on_kill = {0};
    SP_RAW(rt_sigaction, sp_rt.shared->control.kill_signal, NULL, &on_kill, sizeof on_kill.mask);
    self.hang_signal = sp_action_has_handler(&on_kill) ? sp_rt.shared->control.kill_signal : 0;
    struct sp_action ours = sp_own_action(on_signal);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        SP_RAW(rt_sigaction, signals[i], &ours, &self.earlier[signals[i]], sizeof ours.mask);
}

long sp_die_of(struct sp_call *call, int signal) {
    if (signal == self.hang_signal) /* Its handler has run, and now ends the process. */
        sp_action_set(signal, &(struct sp_action){0});
    else if (signal == SIGSEGV || signal == SIGBUS || signal == SIGSYS)
        sp_action_set(signal, &self.earlier[signal]);
    *call = (struct sp_call){.number = SYS_kill, .arg = {SP_RAW(getpid, 0), signal}};
    let_go(sp_frame_of(call));
    return SP_LET_GO;
}

void sp_hang(struct sp_frame *frame) {
    frame->call.number = SYS_pause;
    let_go(frame);
}

long sp_faults_guard(long (*serve)(struct sp_call *call), struct sp_call *call) {
    volatile long result = -EFAULT;
    if (!__builtin_setjmp(self.escape)) {
        self.is_guarding = true;
        result = serve(call);
    }
    self.is_guarding = false;
    return result;
}
