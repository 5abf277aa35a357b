#include "sp_engine/host/process.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/evaluate/stopping.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAUSE_US 10000

/* For the command of -I. Even the last crash's gets time to send a message. */
#define COMMAND_LEAST_NS (500 * NS_PER_MS)
#define COMMAND_MOST_NS (60 * NS_PER_SECOND)

/* Unlike SIG_IGN, a handler is not passed on to the target. */
static void do_nothing(int signal) {
    (void)signal;
}

void process_prepare(void) {
    /* Otherwise a saved input could become descriptor 1 and receive the log. */
    int fd;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        ;
    if (fd >= 0)
        close(fd);
    struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &action, NULL);
    sigaction(SIGXFSZ, &action, NULL);
}

pid_t process_fork_tied(int signal) {
    fflush(stdout);
    pid_t parent = getpid(), child = fork();
    if (child < 0)
        die("Cannot start a process: %s.\n    Free some memory, or raise ulimit -u.",
            strerror(errno));
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, signal) != 0 || getppid() != parent))
        _exit(1);
    return child;
}

int process_wait_passing_stop(pid_t child) {
    int status = 0;
    for (bool passed = false; waitpid(child, &status, WNOHANG) == 0; usleep(PAUSE_US))
        if (!passed && stopping_was_signalled())
            passed = kill(child, SIGTERM) == 0;
    return status;
}

void process_run_crash_command(const char *command, const char *crash_path, uint64_t end_ns) {
    /* A lone program gets the path as its argument, as in AFL++ 5. Added to anything
     * longer, it could change the meaning. */
    char *script = xformat("%s%s", command, strpbrk(command, " \t\n;&|<>") ? "" : " \"$1\"");
    pid_t child = process_fork_tied(SIGKILL);
    if (child == 0) {
        setsid();
        execl("/bin/sh", "sh", "-c", script, "sh", crash_path, (char *)NULL);
        _exit(127);
    }
    free(script);
    int status = 0;
    for (uint64_t began_ns = monotonic_ns(); waitpid(child, &status, WNOHANG) == 0;) {
        uint64_t now_ns = monotonic_ns();
        bool ended = now_ns >= end_ns || stopping_was_signalled();
        if (now_ns - began_ns >= (ended ? COMMAND_LEAST_NS : COMMAND_MOST_NS))
            kill(-child, SIGKILL);
        usleep(PAUSE_US);
    }
    if (status != 0)
        note("The -I command %s for '%s'.", WIFEXITED(status) ? "failed" : "was cut short",
             crash_path);
}
