#include "sp_runtime/spawn.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the target chose during start-up, to be given back to it. */
static struct sigaction targets_sigchld;

void sp_spawn_prepare(void) {
    /* The target's own choice could take our children's statuses away. */
    static const struct sigaction plain = {.sa_handler = SIG_DFL};
    sigaction(SIGCHLD, &plain, &targets_sigchld);

    /* A crash that is being dumped looks like a hang. A piped core_pattern takes
     * a limit of 1 to mean "no dump", and ignores any other. */
    static struct rlimit core;
    getrlimit(RLIMIT_CORE, &core);
    core.rlim_cur = 1;
    if (setrlimit(RLIMIT_CORE, &core) != 0)
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    sp_rt.served = true;
}

pid_t sp_spawn(void) {
    pid_t child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    if (targets_sigchld.sa_handler != SIG_DFL || targets_sigchld.sa_flags & SA_NOCLDWAIT)
        sigaction(SIGCHLD, &targets_sigchld, NULL);
    return 0;
}

int sp_spawn_wait(pid_t child, int options, struct rusage *usage) {
    int status;
    while (wait4(child, &status, options, usage) < 0)
        if (errno != EINTR)
            _exit(1);
    return status;
}
