#include "sp_runtime/spawn.h"

#include <errno.h>
#include <locale.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A block of this size goes straight back into the free heap, which is then as it was. */
#define BEYOND_MALLOC_CACHES 2048

/* Other names of fork(), which a daemon's harness often replaces. The first is in glibc from 2.34,
 * and the second is a sanitizer's. */
SP_OPTIONAL pid_t _Fork(void), __interceptor_fork(void), __fork(void);

/* glibc's own, whatever the program has put in their place. */
SP_OPTIONAL void *__libc_malloc(size_t size);
SP_OPTIONAL void __libc_free(void *block);

/* What the target chose during start-up, to be given back to it. */
static struct sigaction targets_sigchld;

/* Done once here, instead of in every child. The C library keeps a locale's files while anything
 * holds them, and nearly every caller of setlocale() asks for these two parts. The locale in force
 * does not change. */
static void set_up_libc(void) {
    int saved = errno;
    if (__libc_malloc && __libc_free)
        __libc_free(__libc_malloc(BEYOND_MALLOC_CACHES));
    if (sp_rt.shared && sp_rt.shared->control.sets_locale)
        (void)newlocale(LC_CTYPE_MASK | LC_MESSAGES_MASK, "", (locale_t)0);
    errno = saved;
}

void sp_spawn_prepare(void) {
    /* The target's own choice could take our children's statuses away. */
    static const struct sigaction plain = {.sa_handler = SIG_DFL};
    sigaction(SIGCHLD, &plain, &targets_sigchld);

    /* A crash that is being dumped looks like a hang. A piped core_pattern takes
     * a limit of 1 to mean "no dump", and ignores any other. */
    static struct rlimit core;
    SP_RAW(prlimit64, 0, RLIMIT_CORE, NULL, &core);
    core.rlim_cur = 1;
    if (SP_RAW(prlimit64, 0, RLIMIT_CORE, &core) != 0)
        SP_RAW(prctl, PR_SET_DUMPABLE, 0);
    if (!__sanitizer_print_stack_trace && !sp_takes_sessions())
        set_up_libc();
    sp_rt.served = true;
}

/* With one thread there are no locks to mend after a fork, and the program, which
 * did not ask for it, need not hear of it. Sanitizers must. */
static bool can_fork_quietly(void) {
    return &_Fork && sp_has_one_thread() && !__sanitizer_print_stack_trace;
}

/* A server's threads and process ids are simulated, so its copy has them all, and nothing to mend.
 */
static pid_t fork_unseen(void) {
    long child = SP_RAW(clone, SIGCHLD);
    if (child < 0)
        errno = (int)-child;
    return child < 0 ? -1 : (pid_t)child;
}

pid_t sp_spawn(void) {
    pid_t child = sp_takes_sessions()  ? fork_unseen()
                  : can_fork_quietly() ? _Fork()
                  : __interceptor_fork ? __interceptor_fork()
                  : __fork             ? __fork()
                                       : fork();
    if (child != 0)
        return child;
    SP_RAW(prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (targets_sigchld.sa_handler != SIG_DFL || targets_sigchld.sa_flags & SA_NOCLDWAIT)
        sigaction(SIGCHLD, &targets_sigchld, NULL);
    return 0;
}

int sp_spawn_wait(pid_t child, int options, struct rusage *usage) {
    int status = 0;
    for (long answer; (answer = SP_RAW(wait4, child, &status, options, usage)) < 0;)
        if (answer != -EINTR)
            sp_raw_exit(1);
    return status;
}
