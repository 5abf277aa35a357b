/* Runs a program as if pages had 64 KiB: each of its calls of mprotect() on the fuzzer's shared
 * file fails unless it begins at such a page, and covers whole ones. The runtime calls no library,
 * so this is done by tracing. x86-64 only. */
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 65536

int main(int argc, char **argv) {
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(argv[1], argv + 1);
        _exit(127);
    }
    unsigned long long base = 0, size = 0;
    int status, mapping = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        struct user_regs_struct at;
        int signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
        ptrace(PTRACE_GETREGS, child, NULL, &at);
        int entering = !signal && (long)at.rax == -ENOSYS;
        if (mapping)
            base = at.rax;
        mapping =
            entering && at.orig_rax == SYS_mmap && at.r10 == MAP_SHARED && at.rsi > (64 << 20);
        size = mapping ? at.rsi : size;
        if (entering && at.orig_rax == SYS_mprotect && at.rdi - base < size) {
            at.rdi += (at.rdi - base) % PAGE != 0; /* Which the kernel then refuses. */
            at.rsi = (at.rsi + PAGE - 1) / PAGE * PAGE;
            ptrace(PTRACE_SETREGS, child, NULL, &at);
        }
        ptrace(PTRACE_SYSCALL, child, NULL, (void *)(long)signal); /* NOLINT(*-no-int-to-ptr) */
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
