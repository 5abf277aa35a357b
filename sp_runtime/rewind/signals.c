#include "sp_runtime/rewind/signals.h"

#include "sp_runtime/gate/actions.h"
#include "sp_runtime/gate/gate.h"

#define BORROWED (SP_SIGNAL_BIT(SIGSYS) | SP_SIGNAL_BIT(SIGCONT))
#define STACK_BYTES (64 << 10)

/* As the target believes them to be. */
struct settings {
    uint64_t blocked;
    struct sp_action actions[SP_SIGNALS + 1];
};

static struct {
    struct settings now, marked;
    uint64_t changed; /* A bit for each action. */
    void (*give_up)(void);
    stack_t stack;
    bool lends_stack;
} * self;

static void on_signal(int signal, siginfo_t *info, void *context) {
    if (signal == SIGSYS && sp_gate_trap(info, context))
        return;
    if (signal == SIGSYS || sp_gate_is_serving())
        sp_abandon_run();
    struct sp_action *action = &self->now.actions[signal];
    sp_handler *handle = action->handle;
    if (action->flags & SA_RESETHAND)
        action->handle = NULL;
    /* The mask in force is the handler's, which must stay. The one to return to is here. */
    *(uint64_t *)&((ucontext_t *)context)->uc_sigmask |= self->now.blocked & BORROWED;
    sp_obstructed(SP_OBSTACLE_SIGNAL);
    self->give_up();
    handle(signal, info, context);
}

static void install(int signal) {
    struct sp_action action = self->now.actions[signal];
    if (signal == SIGSYS)
        action = sp_own_action(on_signal);
    else if (signal == SIGCONT)
        action.handle = NULL;
    else if (sp_action_has_handler(&action))
        action.handle = on_signal;
    sp_action_set(signal, &action);
}

static bool differs_from_wish(int signal) {
    return signal == SIGSYS || sp_action_has_handler(&self->now.actions[signal]);
}

/* A signal's frame would leave bytes on the target's stack that a fresh process lacks. */
static void lend_stack(void) {
    stack_t present = {0};
    SP_RAW(sigaltstack, NULL, &present);
    self->lends_stack = present.ss_flags & SS_DISABLE && SP_RAW(sigaltstack, &self->stack) == 0;
}

static void take_stack_back(void) {
    if (self->lends_stack)
        SP_RAW(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE});
}

void sp_signals_open(void (*give_up)(void)) {
    self = sp_store_take(sizeof *self);
    self->give_up = give_up;
    self->stack = (stack_t){.ss_sp = sp_store_take(STACK_BYTES), .ss_size = STACK_BYTES};
    lend_stack();
    for (int signal = 1; signal <= SP_SIGNALS; signal++) {
        SP_RAW(rt_sigaction, signal, NULL, &self->now.actions[signal], sizeof(uint64_t));
        if (differs_from_wish(signal))
            install(signal);
    }
    SP_RAW(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){BORROWED}, &self->now.blocked,
           sizeof(uint64_t));
}

void sp_signals_close(void) {
    take_stack_back();
    for (int signal = 1; signal <= SP_SIGNALS; signal++)
        if (differs_from_wish(signal))
            sp_action_set(signal, &self->now.actions[signal]);
    SP_RAW(rt_sigprocmask, SIG_BLOCK, &(uint64_t){self->now.blocked & BORROWED}, NULL,
           sizeof(uint64_t));
}

static long change_action(int signal, const struct sp_action *wanted, struct sp_action *old) {
    if (signal < 1 || signal > SP_SIGNALS || (wanted && SP_SIGNAL_BIT(signal) & SP_UNTOUCHABLE))
        return -EINVAL;
    struct sp_action before = self->now.actions[signal];
    if (wanted) {
        self->now.actions[signal] = *wanted;
        self->now.actions[signal].mask &= ~SP_UNTOUCHABLE;
        self->changed |= SP_SIGNAL_BIT(signal);
        install(signal);
    }
    if (old)
        *old = before;
    return 0;
}

static void block_only(uint64_t blocked) {
    if (blocked != self->now.blocked)
        sp_mask_set(blocked & ~BORROWED);
    self->now.blocked = blocked;
}

static long change_mask(int how, const uint64_t *set, uint64_t *old) {
    uint64_t before = self->now.blocked;
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return -EINVAL;
    if (set)
        block_only(sp_mask_after(before, how, *set));
    if (old)
        *old = before;
    return 0;
}

enum sp_verdict sp_signals_serve(struct sp_call *call) {
    if (call->number == SYS_sigaltstack) {
        take_stack_back();
        sp_call_pass(call);
        lend_stack();
        return SP_SERVED;
    }
    if (call->arg[3] != sizeof(uint64_t))
        return sp_call_answer(call, -EINVAL);
    int which = (int)call->arg[0];
    void *wanted = sp_pointer(call->arg[1]), *old = sp_pointer(call->arg[2]);
    return sp_call_answer(call, call->number == SYS_rt_sigaction ? change_action(which, wanted, old)
                                                                 : change_mask(which, wanted, old));
}

void sp_signals_mark(void) {
    sp_copy(&self->marked, &self->now, sizeof self->now);
    self->changed = 0;
}

bool sp_signals_have_changed(void) {
    return self->changed || self->now.blocked != self->marked.blocked;
}

void sp_signals_undo(void) {
    for (; self->changed; self->changed &= self->changed - 1) {
        int signal = __builtin_ctzll(self->changed) + 1;
        self->now.actions[signal] = self->marked.actions[signal];
        install(signal);
    }
    block_only(self->marked.blocked);
}
