/* raw.h: system calls that pass through no symbol. A target may wrap, replace or preload any
 * function of libc, often to keep the code under test off the disk, and the runtime must still
 * reach the kernel. Nothing here touches errno. */
#ifndef SP_ABI_RAW_H
#define SP_ABI_RAW_H

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns the kernel's answer, in which an error is a negated errno. */
static inline long sp_raw(long call, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(call)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return call;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = call, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e,
                     x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#else
    int saved = errno;
    long answer = syscall(call, a, b, c, d, e, f);
    answer = answer == -1 ? -errno : answer;
    errno = saved;
    return answer;
#endif
}

/* As in SP_RAW(close, fd). */
#define SP_RAW(name, ...) SP_RAW_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define SP_RAW_PADDED(call, a, b, c, d, e, f, ...)                                                 \
    sp_raw(call, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* NULL on failure. */
static inline void *sp_raw_address(long answer) {
    return answer < 0 && answer > -4096 ? NULL : (void *)answer; /* NOLINT(*-no-int-to-ptr) */
}

static inline void *sp_raw_memory(size_t size, int sharing) {
    return sp_raw_address(
        SP_RAW(mmap, 0, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1));
}

static inline _Noreturn void sp_raw_exit(int status) {
    for (;;)
        SP_RAW(exit_group, status);
}

#endif
