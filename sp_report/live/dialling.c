#include "sp_report/live/dialling.h"

#include "sp_base/alloc.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

void dialling_watch(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_connect, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ARRAY_LEN(steps), steps});
}

bool dialling_read(pid_t thread, struct address *address) {
    struct __ptrace_syscall_info call = {0};
    if (ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, &call) <= 0)
        return false;
    *address = (struct address){.size = MIN(call.seccomp.args[2], sizeof address->six)};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process. */
    struct iovec theirs = {(void *)(uintptr_t)call.seccomp.args[1], address->size};
    return process_vm_readv(thread, &(struct iovec){address, address->size}, 1, &theirs, 1, 0) >
               0 &&
           (address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6);
}
