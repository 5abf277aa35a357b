/* actions.h: what is done on a signal, in the kernel's form, which is not libc's. */
#ifndef SP_RUNTIME_GATE_ACTIONS_H
#define SP_RUNTIME_GATE_ACTIONS_H

#include "sp_runtime/runtime.h"

#define SP_SIGNALS 64
#define SP_SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))
#define SP_UNTOUCHABLE (SP_SIGNAL_BIT(SIGKILL) | SP_SIGNAL_BIT(SIGSTOP))
#define SP_HAS_RESTORER 0x04000000

typedef void sp_handler(int signal, siginfo_t *info, void *context);

struct sp_action {
    sp_handler *handle;
    uint64_t flags;
    void (*restorer)(void);
    uint64_t mask;
};

void sp_signal_return(void);

/* For a handler of ours. No other signal interrupts it. */
static inline struct sp_action sp_own_action(sp_handler *handle) {
    return (struct sp_action){handle, SA_SIGINFO | SA_ONSTACK | SP_HAS_RESTORER, sp_signal_return,
                              UINT64_MAX};
}

static inline bool sp_action_has_handler(const struct sp_action *action) {
    return (uintptr_t)action->handle > (uintptr_t)SIG_IGN;
}

static inline void sp_action_set(int signal, const struct sp_action *action) {
    SP_RAW(rt_sigaction, signal, action, NULL, sizeof action->mask);
}

static inline void sp_mask_set(uint64_t blocked) {
    SP_RAW(rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);
}

/* The mask that rt_sigprocmask() leaves. `how` must be valid. */
static inline uint64_t sp_mask_after(uint64_t before, int how, uint64_t set) {
    return ~SP_UNTOUCHABLE & (how == SIG_BLOCK     ? before | set
                              : how == SIG_UNBLOCK ? before & ~set
                                                   : set);
}

#endif
