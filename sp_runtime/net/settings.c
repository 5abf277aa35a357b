#include "sp_runtime/net/settings.h"

#include "sp_runtime/net/descriptors.h"

#include <sys/prctl.h>
#include <sys/resource.h>

static struct {
    uint32_t known; /* A bit for each limit. */
    struct rlimit limits[RLIM_NLIMITS];
} self;

/* Many a server closes every descriptor that it could have, or makes a table of them. */
static long serve_limit(unsigned resource, const struct rlimit *wanted, struct rlimit *old) {
    if (resource >= RLIM_NLIMITS)
        return -EINVAL;
    struct rlimit *limit = &self.limits[resource];
    if (!(self.known >> resource & 1)) {
        SP_RAW(prlimit64, 0, resource, NULL, limit);
        if (resource == RLIMIT_NOFILE)
            *limit = (struct rlimit){SP_FD_LIMIT, (rlim_t)4 * SP_FD_LIMIT};
        self.known |= 1U << resource;
    }
    struct rlimit before = *limit;
    if (wanted)
        *limit = *wanted;
    if (old)
        *old = before;
    return 0;
}

static long serve_prctl(const struct sp_call *call) {
    int option = (int)call->arg[0];
    return option == PR_GET_NAME || option == PR_GET_DUMPABLE || option == PR_CAPBSET_READ
               ? SP_NOT_MINE
               : 0;
}

static long get_capabilities(uint32_t *version, void *answer) {
    uint32_t head[] = {*version, 0};
    long result = SP_RAW(capget, head, answer);
    *version = head[0];
    return result;
}

long sp_settings_serve(struct sp_call *call) {
    switch (call->number) {
    case SYS_getrlimit:
        return serve_limit(call->arg[0], NULL, SP_ARG(1));
    case SYS_setrlimit:
        return serve_limit(call->arg[0], SP_ARG(1), NULL);
    case SYS_prlimit64:
        return serve_limit(call->arg[1], SP_ARG(2), SP_ARG(3));
    case SYS_prctl:
        return serve_prctl(call);
    /* These name a process, whose id the kernel would take for another's. */
    case SYS_sched_getaffinity:
    case SYS_sched_getparam:
    case SYS_sched_getscheduler:
        return sp_raw(call->number, 0, call->arg[1], call->arg[2], 0, 0, 0);
    case SYS_getpriority:
        return SP_RAW(getpriority, PRIO_PROCESS, 0);
    case SYS_capget:
        return get_capabilities(SP_ARG(0), SP_ARG(1));
    case SYS_ptrace:
    case SYS_process_vm_readv:
    case SYS_process_vm_writev:
    case SYS_mount:
    case SYS_umount2:
    case SYS_pivot_root:
    case SYS_setns:
    case SYS_reboot:
    case SYS_sethostname:
    case SYS_setdomainname:
        return -EPERM;
    case SP_CALL_LANDLOCK:
        return -ENOSYS;
    case SYS_capset:
    case SYS_seccomp:
    case SYS_unshare:
    case SYS_setpriority:
    case SYS_ioprio_set:
    case SYS_sched_setaffinity:
    case SYS_sched_setparam:
    case SYS_sched_setscheduler:
    case SYS_mlock:
    case SYS_munlock:
    case SYS_mlockall:
    case SYS_munlockall:
        return 0;
    default:
        return SP_NOT_MINE;
    }
}
