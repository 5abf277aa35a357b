/* call.h: a system call of the target's. */
#ifndef SP_RUNTIME_GATE_CALL_H
#define SP_RUNTIME_GATE_CALL_H

#include "sp_runtime/runtime.h"

struct sp_call {
    long number;
    long arg[6];
    long result; /* An error is a negated errno. */
};

static inline void *sp_pointer(uintptr_t address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline long sp_call_make(struct sp_call *call) {
    const long *arg = call->arg;
    return call->result = sp_raw(call->number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

static inline bool sp_call_failed(const struct sp_call *call) {
    return call->result < 0 && call->result > -4096;
}

/* Ends the process. The fuzzer runs the input again in a fresh one, and blames nobody. */
static inline _Noreturn void sp_abandon_run(void) {
    sp_rt.shared->work.run.footing = SP_UNSOUND;
    for (;;)
        SP_RAW(kill, SP_RAW(getpid, 0), SIGKILL);
}

/* The target's own memcpy() may be instrumented, intercepted or half rewound. */
#ifdef __clang_analyzer__ /* It cannot tell what the assembly writes. */
#define sp_copy __builtin_memcpy
#define sp_zero(to, size) __builtin_memset(to, 0, size)
#else
static inline void sp_copy(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void sp_zero(void *to, size_t size) {
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory");
}
#endif

/* clone(), with the child calling `begin` on the stack that ends at `stack_end`. That must never
 * return. The parent gets the kernel's answer. */
static inline long sp_clone_onto(long flags, void *stack_end, void (*begin)(void)) {
    long result = SYS_clone;
    __asm__ volatile("syscall\n"
                     "test %%rax, %%rax\n"
                     "jnz 1f\n"
                     "call *%%rdx\n"
                     "1:"
                     : "+a"(result)
                     : "D"(flags), "S"(stack_end), "d"(begin)
                     : "rcx", "r11", "memory");
    return result;
}

#endif
