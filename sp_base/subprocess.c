#include "sp_base/subprocess.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"
#include "sp_base/monotonic.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ANSWER_LIMIT (4U << 20)
#define ASK_EVERY_MS 100

/* A file, because writing to a pipe could block for as long as the program likes. */
static int open_input(const char *text) {
    if (!text)
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    int fd = memfd_create("input", MFD_CLOEXEC);
    if (fd >= 0 && write_all(fd, text, strlen(text)))
        lseek(fd, 0, SEEK_SET);
    return fd;
}

/* Returns the pid, or 0. The environment is left empty, because DEBUGINFOD_URLS
 * would make a symbolizer wait for the network. */
static pid_t spawn(const struct subprocess *subprocess, int output) {
    int input = open_input(subprocess->input);
    if (input < 0)
        return 0;
    char *library_path = getenv("LD_LIBRARY_PATH");
    char *environment[] = {library_path ? library_path - strlen("LD_LIBRARY_PATH=") : NULL, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int error =
        posix_spawn(&pid, subprocess->argv[0], &actions, NULL, subprocess->argv, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(input);
    return error ? 0 : pid;
}

char *subprocess_output(const struct subprocess *subprocess) {
    char *answer = xcalloc(ANSWER_LIMIT + 1, 1);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return answer;
    pid_t pid = spawn(subprocess, ends[1]);
    close(ends[1]);
    uint64_t deadline = monotonic_ns() + subprocess->patience_ns;
    bool wanted = true;
    for (size_t size = 0; wanted && monotonic_ns() < deadline;) {
        if (poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, ASK_EVERY_MS) > 0) {
            ssize_t got = read(ends[0], answer + size, ANSWER_LIMIT - size);
            if (got <= 0)
                break;
            size += (size_t)got;
        }
        wanted = !subprocess->keep_going || subprocess->keep_going(subprocess->context);
    }
    close(ends[0]);
    if (pid && kill(pid, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    if (wanted)
        return answer;
    free(answer);
    return NULL;
}
