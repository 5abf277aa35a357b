#include "sp_report/live/dialling.h"

#include "sp_base/alloc.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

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
    /* Word by word, since servers forbid other ways into their memory. */
    long words[sizeof(struct sockaddr_storage) / sizeof(long)];
    for (size_t i = 0; i * sizeof(long) < sizeof address->six; i++)
        words[i] = ptrace(PTRACE_PEEKDATA, thread, call.seccomp.args[1] + i * sizeof(long), NULL);
    *address = (struct address){.size = MIN(call.seccomp.args[2], sizeof address->six)};
    memcpy(&address->six, words, sizeof address->six);
    return address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
}
