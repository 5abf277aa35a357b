#include "sp_report/live/family.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/exec/environment.h"
#include "sp_engine/exec/offspring.h"
#include "sp_engine/host/process.h"
#include "sp_report/live/dialling.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACE_OPTIONS                                                                              \
    (PTRACE_O_EXITKILL | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |          \
     PTRACE_O_TRACESECCOMP)
/* A program that forks without end must not keep us from our deadlines. */
#define STEP_LIMIT 4096
#define PID_LIMIT (1 << 22) /* The kernel's. */

struct thread {
    pid_t process, id;
};

struct family {
    const struct exec_config *config;
    dial_callback *on_dial;
    void *context;
    struct family_news news;
    pid_t faulted; /* The latest thread to fault. Its program may handle that, and live on. */
    struct thread *threads;
    size_t count, capacity;
    bool is_stranger[PID_LIMIT];
};

static _Noreturn void become(const struct exec_config *config, const char *path, char **variables,
                             int go, int trouble) {
    int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int output = open(config->error_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    /* Some servers signal their whole group as they end. */
    setsid();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (config->memory_limit)
        setrlimit(RLIMIT_AS, &(struct rlimit){config->memory_limit, config->memory_limit});
    bool is_traced = false;
    if (dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0 && read(go, &is_traced, 1) == 1) {
        if (is_traced)
            dialling_watch();
        execve(path, config->argv, variables);
    }
    _exit(write_all(trouble, &errno, sizeof errno));
}

/* Those from before the program started need not be asked again and again. */
static void note_strangers(struct family *family) {
    struct names all = {0};
    dir_list("/proc", &all);
    for (size_t i = 0; i < all.count; i++)
        family->is_stranger[strtoul(all.items[i], NULL, 10) % PID_LIMIT] = true;
    names_free(&all);
}

/* A user namespace gives us capabilities that the program loses as it starts. It could then not
 * open our files in /proc, the hook among them. A tracer keeps the rights that it began with. */
static void shed_capabilities(void) {
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    if (geteuid())
        syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0},
                none);
}

struct family *family_start(const struct exec_config *config, dial_callback *on_dial,
                            void *context) {
    struct program program = {.path = program_locate(config->argv[0])};
    program_read_path(&program, program.path);
    struct names variables = environment_build(config, &program, NULL).variables;
    names_add(&variables, NULL);
    int go[2], trouble[2], error = 0;
    if (pipe2(go, O_CLOEXEC) != 0 || pipe2(trouble, O_CLOEXEC) != 0)
        die("Cannot make a pipe: %s.\n  Check 'ulimit -n'.", strerror(errno));
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL); /* If it was ignored, no status would be kept. */
    fflush(stdout);
    struct family *family = xcalloc(1, sizeof *family);
    family->config = config;
    family->on_dial = on_dial;
    family->context = context;
    note_strangers(family);
    pid_t first = process_fork_tied(SIGKILL);
    if (first == 0)
        become(config, program.path, variables.items, go[0], trouble[1]);
    family->news.is_traced = ptrace(PTRACE_SEIZE, first, NULL, (long)TRACE_OPTIONS) == 0;
    shed_capabilities();
    close(trouble[1]);
    if (!write_all(go[1], &family->news.is_traced, 1) || read(trouble[0], &error, sizeof error) > 0)
        die("Cannot run '%s': %s.\n  Check that it is a program for this machine.", program.path,
            strerror(error));
    close(trouble[0]);
    close(go[0]);
    close(go[1]);
    names_free(&variables);
    free(program.path);
    return family;
}

void family_end(struct family *family) {
    /* The orphans of each generation become our children in their turn. */
    do
        offspring_kill(0);
    while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR);
    free(family->threads);
    free(family);
}

static bool is_fault(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGFPE ||
           signal == SIGILL || signal == SIGTRAP || signal == SIGSYS;
}

static void resume(struct family *family, pid_t thread, int status) {
    int signal = WSTOPSIG(status), event = status >> 16;
    if (!event && is_fault(signal)) {
        family->faulted = thread;
        family->news.fault = signal;
    }
    struct address address;
    if (event == PTRACE_EVENT_SECCOMP && dialling_read(thread, &address))
        family->on_dial(family->context, &address);
    bool stays_stopped = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    ptrace(stays_stopped ? PTRACE_LISTEN : PTRACE_CONT, thread, NULL, (long)(event ? 0 : signal));
}

static void mourn(struct family *family, pid_t thread, int status) {
    const struct exec_config *config = family->config;
    struct family_news *news = &family->news;
    int signal = WIFSIGNALED(status) && is_fault(WTERMSIG(status)) ? WTERMSIG(status)
                 : thread == family->faulted                       ? family->news.fault
                                                                   : 0;
    bool by_code = WIFEXITED(status) && config->has_crash_exit_code &&
                   WEXITSTATUS(status) == (uint8_t)config->crash_exit_code;
    news->end_status = status;
    if (news->has_crashed || !(signal || by_code))
        return;
    news->has_crashed = true;
    news->signal = signal;
}

const struct family_news *family_tend(struct family *family) {
    pid_t thread = 0;
    for (int status, steps = 0;
         steps < STEP_LIMIT && (thread = waitpid(-1, &status, WNOHANG | __WALL)) > 0; steps++)
        (WIFSTOPPED(status) ? resume : mourn)(family, thread, status);
    family->news.is_gone = thread < 0 && errno == ECHILD;
    return &family->news;
}

/* For the caller to free; empty if the thread has gone. */
static char *read_about(struct thread thread, const char *name) {
    char *path = xformat("/proc/%d/task/%d/%s", thread.process, thread.id, name), *line = NULL;
    FILE *file = fopen(path, "re");
    bool is_read = file && getdelim(&line, &(size_t){0}, 0, file) > 0;
    if (file)
        fclose(file);
    free(path);
    if (is_read)
        return line;
    free(line);
    return xstrdup("");
}

static void add_threads(struct family *family, pid_t process) {
    char *dir = xformat("/proc/%d/task", process);
    struct names ids = {0};
    dir_list(dir, &ids);
    family->threads = grow(family->threads, &family->capacity, family->count + ids.count + 1,
                           sizeof(struct thread));
    for (size_t i = 0; i < ids.count; i++)
        family->threads[family->count++] =
            (struct thread){process, (pid_t)strtol(ids.items[i], NULL, 10)};
    names_free(&ids);
    free(dir);
}

/* The state's letter, and then the parent's id. They follow the name, which may hold anything. */
static const char *after_name(const char *status) {
    const char *end = strrchr(status, ')');
    return end && end[1] && end[2] ? end + 2 : "? 0";
}

static bool is_ours(struct family *family, pid_t process) {
    pid_t ancestor = process;
    while (ancestor > 1 && ancestor < PID_LIMIT && !family->is_stranger[ancestor]) {
        char *status = read_about((struct thread){ancestor, ancestor}, "stat");
        ancestor = (pid_t)strtol(after_name(status) + 1, NULL, 10);
        free(status);
        if (ancestor == getpid())
            return true;
    }
    return false;
}

/* Not every kernel lists a process's children, so all processes are asked for their parents. */
static void find_threads(struct family *family) {
    struct names all = {0};
    dir_list("/proc", &all);
    family->count = 0;
    for (size_t i = 0; i < all.count; i++) {
        pid_t process = (pid_t)strtol(all.items[i], NULL, 10);
        if (is_ours(family, process))
            add_threads(family, process);
    }
    names_free(&all);
}

static enum activity activity_of(struct thread thread) {
    char *status = read_about(thread, "stat"), *place = read_about(thread, "wchan");
    enum activity activity = strchr("RDt", *after_name(status)) ? ACTIVITY_WORKS
                             : strstr(place, "nanosleep")       ? ACTIVITY_SLEEPS
                                                                : ACTIVITY_WAITS;
    free(status);
    free(place);
    return activity;
}

enum activity family_activity(struct family *family) {
    find_threads(family);
    enum activity most = ACTIVITY_WAITS;
    for (size_t i = 0; i < family->count && most != ACTIVITY_WORKS; i++) {
        enum activity activity = activity_of(family->threads[i]);
        most = MAX(most, activity);
    }
    return most;
}

static bool has_open(pid_t process, const char *wanted) {
    char *dir = xformat("/proc/%d/fd", process);
    struct names numbers = {0};
    bool is_found = false;
    dir_list(dir, &numbers);
    for (size_t i = 0; i < numbers.count && !is_found; i++) {
        char *path = xformat("%s/%s", dir, numbers.items[i]), target[64] = "";
        is_found = readlink(path, target, sizeof target - 1) > 0 && strcmp(target, wanted) == 0;
        free(path);
    }
    names_free(&numbers);
    free(dir);
    return is_found;
}

bool family_has_socket(struct family *family, unsigned long inode) {
    char *wanted = xformat("socket:[%lu]", inode);
    bool is_found = false;
    find_threads(family);
    for (const struct thread *thread = family->threads;
         thread < family->threads + family->count && !is_found; thread++)
        is_found = thread->id == thread->process && has_open(thread->process, wanted);
    free(wanted);
    return is_found;
}

void family_interrupt(struct family *family, int signal) {
    find_threads(family);
    for (const struct thread *thread = family->threads; thread < family->threads + family->count;
         thread++)
        if (activity_of(*thread) == ACTIVITY_WORKS) {
            syscall(SYS_tgkill, thread->process, thread->id, signal);
            return;
        }
}
