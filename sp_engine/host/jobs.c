#include "sp_engine/host/jobs.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/host/process.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/output/status_sum.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define REFRESH_MS 250
#define LINE_SIZE 8192
#define WORD_SIZE 16

/* From a child. Its pointers mean nothing here, so their texts come along. */
struct report {
    unsigned job;
    bool ready;
    struct status status;
    char feedback_states[STATUS_FEEDBACKS][WORD_SIZE];
};

_Static_assert(sizeof(struct report) <= PIPE_BUF, "reports in the shared pipe must not mingle");

struct job {
    char *id;
    pid_t pid; /* 0 once it has ended. */
    int text_fd;
    char line[LINE_SIZE];
    size_t line_length;
    struct report report;
};

struct jobs {
    const struct options *options;
    struct job *items;
    unsigned count, running;
    int reports[2], signals;
    sigset_t earlier_mask;
    bool stopping;
    int exit_status;
};

struct relay {
    int fd;
    struct report report;
};

static void relay_progress(void *context, const struct status *status, bool last) {
    struct relay *relay = context;
    relay->report.status = *status;
    for (size_t i = 0; i < status->feedback_count; i++)
        snprintf(relay->report.feedback_states[i], WORD_SIZE, "%s", status->feedbacks[i].status);
    /* A parent that is held up, say by a paused terminal, must not hold up the fuzzing. */
    struct pollfd room = {.fd = relay->fd, .events = POLLOUT};
    if (last || poll(&room, 1, 0) == 1)
        write_all(relay->fd, &relay->report, sizeof relay->report);
}

static void relay_ready(void *context, const struct status *status) {
    ((struct relay *)context)->report.ready = true;
    relay_progress(context, status, false);
}

/* A run may be resumed with more instances than it had. */
static void seed_newcomer(struct options *options, const char *first_id) {
    if (!options->seeds.must_resume || disk_has(options->output.dir, options->output.id))
        return;
    const char *queue = xformat("%s/%s/queue", options->output.dir, first_id);
    options->seeds.dirs = (struct string_list){xmemdup(&queue, sizeof queue), 1};
    options->seeds.must_resume = false;
}

_Noreturn static void be_instance(const struct jobs *jobs, unsigned index, int text_fd,
                                  struct instance_main fuzz) {
    for (unsigned i = 0; i <= index; i++)
        close(jobs->items[i].text_fd);
    close(jobs->reports[0]);
    close(jobs->signals);
    dup2(text_fd, STDOUT_FILENO);
    close(text_fd);
    sigprocmask(SIG_SETMASK, &jobs->earlier_mask, NULL);

    struct options options = *jobs->options;
    options.output.id = jobs->items[index].id;
    options.random_seed += index;
    options.cpu += options.cpu < 0 ? 0 : (int)index;
    if (index > 0) {
        options.output.is_main = false;
        options.sync.foreign_dirs.count = 0;
        options.inference.no_filter_notes = true;
        seed_newcomer(&options, jobs->items[0].id);
    }
    struct relay relay = {.fd = jobs->reports[1], .report.job = index};
    exit(fuzz.run(fuzz.context, index, &options,
                  &(struct viewer){relay_ready, relay_progress, &relay}));
}

static void open_pipe(int ends[2]) {
    if (pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0)
        die("Cannot make a pipe: %s.\n    Lower -j, or raise ulimit -n.", strerror(errno));
}

char *jobs_instance_id(const struct options *options, unsigned index) {
    return index ? xformat("%s-%u", options->output.id, index + 1) : xstrdup(options->output.id);
}

static void start(struct jobs *jobs, unsigned index, struct instance_main fuzz) {
    struct job *job = &jobs->items[index];
    job->id = jobs_instance_id(jobs->options, index);
    int text[2];
    open_pipe(text);
    job->text_fd = text[0];
    job->pid = process_fork_tied(SIGTERM);
    if (job->pid == 0)
        be_instance(jobs, index, text[1], fuzz);
    close(text[1]);
    jobs->running++;
}

static void signal_all(const struct jobs *jobs, int signal) {
    for (unsigned i = 0; i < jobs->count; i++)
        if (jobs->items[i].pid)
            kill(jobs->items[i].pid, signal);
}

static void stop_all(struct jobs *jobs) {
    if (!jobs->stopping)
        signal_all(jobs, SIGTERM);
    jobs->stopping = true;
}

static void print_line(struct job *job) {
    if (job->line_length) {
        printf("%s: %.*s\n", job->id, (int)job->line_length, job->line);
        fflush(stdout);
    }
    job->line_length = 0;
}

static void pass_on_text(struct job *job) {
    char text[PIPE_BUF];
    ssize_t size = -1;
    while (job->text_fd >= 0 && (size = read(job->text_fd, text, sizeof text)) > 0)
        for (ssize_t i = 0; i < size; i++) {
            if (text[i] != '\n')
                job->line[job->line_length++] = text[i];
            if (text[i] == '\n' || job->line_length == LINE_SIZE)
                print_line(job);
        }
    if (size == 0) {
        print_line(job);
        close(job->text_fd);
        job->text_fd = -1;
    }
}

static void take_reports(struct jobs *jobs) {
    struct report report;
    while (read(jobs->reports[0], &report, sizeof report) == sizeof report) {
        struct report *kept = &jobs->items[report.job].report;
        *kept = report;
        for (size_t i = 0; i < report.status.feedback_count; i++)
            kept->status.feedbacks[i].status = kept->feedback_states[i];
    }
}

static void reap(struct jobs *jobs, struct job *job) {
    int status;
    if (!job->pid || waitpid(job->pid, &status, WNOHANG) != job->pid)
        return;
    job->pid = 0;
    jobs->running--;
    pass_on_text(job);
    take_reports(jobs);
    if (WIFEXITED(status)) {
        jobs->exit_status = MAX(jobs->exit_status, WEXITSTATUS(status));
        if (status != 0 || (jobs->options->stop.on_crash && job->report.status.saved_crashes))
            stop_all(jobs);
    } else if (!jobs->stopping) {
        note("Instance %s was ended by signal %d. The others go on; -i - resumes them all.",
             job->id, WTERMSIG(status));
        jobs->exit_status = MAX(jobs->exit_status, 1);
    }
}

static void take_signals(struct jobs *jobs) {
    struct signalfd_siginfo info;
    while (read(jobs->signals, &info, sizeof info) == sizeof info)
        if (info.ssi_signo == SIGUSR1)
            signal_all(jobs, SIGUSR1);
        else if (info.ssi_signo != SIGCHLD)
            stop_all(jobs);
}

static void catch_signals(struct jobs *jobs) {
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGCHLD};
    sigset_t mask;
    sigemptyset(&mask);
    for (size_t i = 0; i < ARRAY_LEN(caught); i++)
        sigaddset(&mask, caught[i]);
    if (signal(SIGHUP, SIG_DFL) == SIG_IGN) { /* Under nohup. */
        signal(SIGHUP, SIG_IGN);
        sigdelset(&mask, SIGHUP);
    }
    signal(SIGCHLD, SIG_DFL); /* If it were ignored, the exit statuses would be lost. */
    sigprocmask(SIG_BLOCK, &mask, &jobs->earlier_mask);
    jobs->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
    if (jobs->signals < 0)
        die("Cannot watch for signals: %s.\n    Raise ulimit -n.", strerror(errno));
}

static void attend(struct jobs *jobs) {
    struct pollfd waiting[OPTIONS_JOB_LIMIT + 2] = {{.fd = jobs->signals, .events = POLLIN},
                                                    {.fd = jobs->reports[0], .events = POLLIN}};
    for (unsigned i = 0; i < jobs->count; i++)
        waiting[i + 2] = (struct pollfd){.fd = jobs->items[i].text_fd, .events = POLLIN};
    poll(waiting, jobs->count + 2, REFRESH_MS);
    take_signals(jobs);
    take_reports(jobs);
    for (unsigned i = 0; i < jobs->count; i++) {
        if (waiting[i + 2].revents)
            pass_on_text(&jobs->items[i]);
        reap(jobs, &jobs->items[i]);
    }
}

/* Returns whether every instance that still runs is past its seeds. */
static bool sum_up(const struct jobs *jobs, struct status *sum) {
    bool ready = true;
    *sum = (struct status){.stage = "parallel"};
    for (const struct job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        status_add(sum, &job->report.status);
        ready &= job->report.ready || (!job->pid && !jobs->stopping && jobs->running);
    }
    return ready;
}

int jobs_run(const struct options *options, struct instance_main fuzz,
             const struct viewer *viewer) {
    struct jobs jobs = {.options = options, .count = options->jobs};
    jobs.items = xcalloc(jobs.count, sizeof *jobs.items);
    catch_signals(&jobs);
    open_pipe(jobs.reports);
    for (unsigned i = 0; i < jobs.count; i++)
        start(&jobs, i, fuzz);

    bool announced = false;
    for (uint64_t due_ns = 0; jobs.running;) {
        attend(&jobs);
        if (jobs.running && monotonic_ns() < due_ns)
            continue;
        due_ns = monotonic_ns() + REFRESH_MS * NS_PER_MS;
        struct status sum;
        if (sum_up(&jobs, &sum) && !announced) {
            viewer->ready(viewer->context, &sum);
            announced = true;
        }
        if (sum.session_executions)
            viewer->progress(viewer->context, &sum, !jobs.running);
    }
    close(jobs.signals);
    close(jobs.reports[0]);
    close(jobs.reports[1]);
    for (unsigned i = 0; i < jobs.count; i++)
        free(jobs.items[i].id);
    free(jobs.items);
    return jobs.exit_status;
}
