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

static inline bool sp_call_failed(const struct sp_call *call) {
    return call->result < 0 && call->result > -4096;
}

/* The target's own memcpy() may be instrumented, intercepted or half rewound. */
static inline void sp_copy(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void sp_zero(void *to, size_t size) {
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory");
}

#endif
