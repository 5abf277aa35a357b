/* -jobs: so many fuzzing runs, some at a time, each with its own log. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/evaluate/stopping.h"
#include "sp_engine/host/process.h"
#include "sp_job/libfuzzer/request.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAUSE_US 20000

struct worker {
    pid_t pid; /* 0 while it is free. */
    int64_t job;
};

static char *log_name(int64_t job) {
    return xformat("fuzz-%" PRId64 ".log", job);
}

static pid_t start_job(const struct request *given, int64_t job) {
    char *log = log_name(job);
    pid_t pid = process_fork_tied(SIGTERM);
    if (pid == 0) {
        if (!freopen(log, "w", stdout) || dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
            die("Cannot write '%s': %s.\n  Run it in a folder that you can write.", log,
                strerror(errno));
        struct request request = *given;
        /* With one seed they would all do the same. */
        request.line.flags.seed += request.line.flags.seed > 0 ? job : 0;
        exit(libfuzzer_fuzz(&request));
    }
    sp_say(STDERR_FILENO, "%s >%s 2>&1\n", given->harness[0], log);
    free(log);
    return pid;
}

static void show_log(int64_t job, int status) {
    char *log = log_name(job);
    size_t size = 0;
    uint8_t *text = file_read(log, SIZE_MAX - 1, &size, NULL);
    sp_say(STDERR_FILENO,
           "================== Job %" PRId64 " exited with exit code %d ============\n", job,
           WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    write_all(STDERR_FILENO, text, size);
    free(text);
    free(log);
}

static size_t count_workers(const struct sp_flags *flags) {
    cpu_set_t cpus;
    int64_t half = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) / 2 : 1;
    return MIN(MIN(flags->workers > 0 ? flags->workers : MAX(half, 1), flags->jobs),
               OPTIONS_JOB_LIMIT);
}

int libfuzzer_jobs(const struct request *request) {
    struct worker workers[OPTIONS_JOB_LIMIT] = {0};
    size_t count = count_workers(&request->line.flags), running = 0;
    int64_t started = 0, wanted = request->line.flags.jobs;
    bool failed = false, stopping = false;
    stopping_catch_signals();
    do {
        bool must_stop = !stopping && stopping_was_signalled();
        stopping |= must_stop;
        for (struct worker *worker = workers; worker < workers + count; worker++) {
            int status;
            if (worker->pid && must_stop)
                kill(worker->pid, SIGTERM);
            if (worker->pid && waitpid(worker->pid, &status, WNOHANG) == worker->pid) {
                show_log(worker->job, status);
                failed |= status != 0;
                worker->pid = 0;
                running--;
            }
            if (!worker->pid && started < wanted && !stopping) {
                *worker = (struct worker){start_job(request, started), started};
                started++;
                running++;
            }
        }
        usleep(PAUSE_US);
    } while (running);
    return stopping ? SP_EXIT_INTERRUPTED : failed;
}
