#include "sp_engine/exec/guardian.h"

#include "sp_abi/input_file.h"
#include "sp_abi/shared.h"
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/exec/offspring.h"
#include "sp_engine/exec/temp_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A target may start a few daemons that it needs, but not one for every run. */
#define ORPHANS_SPARED 16
#define ORPHAN_CHECK_MS 500
#define STOP_GRACE_MS 100

/* The headers of Ubuntu 20.04 are older than this call, which has one number on all machines. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum kind { SPAWN, SIGNAL, SWEEP, ENDED };

struct request {
    enum kind kind;
    int signal;
    struct spawn_extras extras;
};

/* SPAWN and SWEEP are answered in kind; ENDED comes unasked. */
struct reply {
    enum kind kind;
    int value;
    uint64_t peak_rss;
};

union rights {
    struct cmsghdr header;
    char room[CMSG_SPACE(SPAWN_DESCRIPTORS * sizeof(int))];
};

/* The guardian's side. */

struct ward {
    const struct spawn_recipe *recipe;
    int socket, child_signals;
    pid_t target; /* 0 once it is reaped. */
};

static void answer(const struct ward *ward, struct reply reply) {
    send(ward->socket, &reply, sizeof reply, MSG_NOSIGNAL);
}

/* Returns whether any child is left. */
static bool reap(struct ward *ward) {
    struct signalfd_siginfo drained;
    if (read(ward->child_signals, &drained, sizeof drained) < 0 && errno != EAGAIN)
        return true;
    int status;
    struct rusage usage;
    pid_t pid;
    while ((pid = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0) {
        if (pid != ward->target)
            continue;
        ward->target = 0;
        answer(ward, (struct reply){ENDED, status, (uint64_t)usage.ru_maxrss << 10});
    }
    return pid == 0;
}

static void await_child(const struct ward *ward) {
    poll(&(struct pollfd){.fd = ward->child_signals, .events = POLLIN}, 1, STOP_GRACE_MS);
}

/* Each round's orphans become our children, so this reaches every generation. */
static void end_processes(struct ward *ward) {
    if (!reap(ward))
        return;
    if (ward->target && ward->recipe->stop_signal) {
        kill(ward->target, ward->recipe->stop_signal);
        await_child(ward);
    }
    if (ward->target)
        kill(-ward->target, SIGKILL);
    while (reap(ward) && offspring_kill(0))
        await_child(ward);
}

static void sweep(struct ward *ward) {
    end_processes(ward);
    if (ward->recipe->temp_dir)
        temp_dir_empty(ward->recipe->temp_dir);
}

/* AFL's protocol has fixed descriptors, which may lie above the user's soft limit. */
static bool place_descriptor(int ours, int theirs) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur <= (rlim_t)theirs) {
        limit.rlim_cur = theirs + 1;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    if (dup2(ours, theirs) >= 0)
        return true;
    errno = EMFILE;
    return false;
}

static void set_limits(const struct spawn_recipe *recipe, uint64_t shared_bytes) {
    /* A piped core_pattern ignores a limit of 0, but takes 1 to mean "no dump". */
    if (!recipe->core_dumps && setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) != 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    rlim_t space = recipe->address_space + shared_bytes;
    struct rlimit present;
    if (recipe->address_space && getrlimit(RLIMIT_AS, &present) == 0)
        setrlimit(RLIMIT_AS,
                  &(struct rlimit){space, MIN(space + SP_STORE_BYTES, present.rlim_max)});
}

/* Returns only on failure. */
static void become_target(const struct spawn_recipe *recipe, struct spawn_extras *extras) {
    setsid();
    for (uint32_t i = 0; i < extras->descriptor_count; i++)
        extras->descriptors[i].ours = sp_spare_descriptor(extras->descriptors[i].ours);
    if (recipe->lent_file &&
        !place_descriptor(open(recipe->lent_file, O_RDONLY | O_CLOEXEC), LENT_FD))
        return;
    char *fault = recipe->has_view ? view_enter(&recipe->view) : NULL;
    if (fault) {
        free(fault);
        return;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (uint32_t i = 0; i < extras->descriptor_count; i++)
        if (!place_descriptor(extras->descriptors[i].ours, extras->descriptors[i].theirs))
            return;
    char **end = recipe->environment;
    while (*end)
        end++;
    for (int i = 0; i < SPAWN_VARIABLES; i++)
        if (extras->variables[i][0])
            *end++ = extras->variables[i];
    *end = NULL;
    set_limits(recipe, extras->shared_bytes);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(recipe->path, recipe->argv, recipe->environment);
}

static int spawn(struct ward *ward, struct spawn_extras *extras) {
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) != 0)
        return errno;
    pid_t pid = fork();
    if (pid == 0) {
        int report = sp_spare_descriptor(failure[1]);
        become_target(ward->recipe, extras);
        _exit(write(report, &errno, sizeof errno) < 0 ? 126 : 127);
    }
    int error = pid < 0 ? errno : 0;
    close(failure[1]);
    if (pid > 0 && read(failure[0], &error, sizeof error) <= 0)
        ward->target = pid;
    close(failure[0]);
    return error;
}

/* Returns false when the fuzzer is gone. */
static bool serve_request(struct ward *ward) {
    struct request request;
    union rights rights;
    struct msghdr message = {.msg_iov = &(struct iovec){&request, sizeof request},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = sizeof rights};
    if (recvmsg(ward->socket, &message, MSG_CMSG_CLOEXEC) != sizeof request)
        return false;
    if (request.kind == SIGNAL) {
        if (ward->target)
            kill(ward->target, request.signal);
        return true;
    }
    struct spawn_extras *extras = &request.extras;
    for (uint32_t i = 0; i < extras->descriptor_count; i++)
        memcpy(&extras->descriptors[i].ours, CMSG_DATA(&rights.header) + i * sizeof(int),
               sizeof(int));
    sweep(ward);
    int error = request.kind == SPAWN ? spawn(ward, extras) : 0;
    for (uint32_t i = 0; i < extras->descriptor_count; i++)
        close(extras->descriptors[i].ours);
    answer(ward, (struct reply){.kind = request.kind, .value = error});
    return true;
}

/* Leaves the target's three streams and, as 3, the socket. Any other descriptor
 * could hold the output folder's lock, or another guardian's socket, open. */
static int arrange_descriptors(const struct spawn_recipe *recipe, int socket) {
    socket = sp_spare_descriptor(socket);
    int null = sp_spare_descriptor(open("/dev/null", O_RDWR));
    dup2(recipe->stdin_fd < 0 ? null : recipe->stdin_fd, STDIN_FILENO);
    if (!recipe->show_output) {
        dup2(null, STDOUT_FILENO);
        dup2(null, STDERR_FILENO);
    }
    if (recipe->error_path)
        dup2(open(recipe->error_path, O_WRONLY | O_APPEND), STDERR_FILENO);
    dup3(socket, 3, O_CLOEXEC);
    if (syscall(SYS_close_range, 4, ~0U, 0) != 0)
        for (int fd = 4; fd < 4096; fd++)
            close(fd);
    return 3;
}

static _Noreturn void guard(const struct spawn_recipe *recipe, int socket) {
    /* What is aimed at the fuzzer's name, group or terminal must miss us. */
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    setsid();
    prctl(PR_SET_NAME, "sp-guardian");
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    struct ward ward = {.recipe = recipe, .socket = arrange_descriptors(recipe, socket)};
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    ward.child_signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    struct pollfd watched[] = {{.fd = ward.socket, .events = POLLIN},
                               {.fd = ward.child_signals, .events = POLLIN}};
    do {
        if (poll(watched, 2, ORPHAN_CHECK_MS) == 0 || watched[1].revents)
            if (reap(&ward))
                offspring_kill(1 + ORPHANS_SPARED);
    } while (!watched[0].revents || serve_request(&ward));
    end_processes(&ward);
    if (recipe->temp_dir)
        temp_dir_remove(recipe->temp_dir);
    _exit(0);
}

/* The fuzzer's side. */

void guardian_open(struct guardian *guardian) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        (guardian->pid = fork()) < 0)
        die("Cannot start a process: %s.\n  Check the limits that 'ulimit -a' shows.",
            strerror(errno));
    if (guardian->pid == 0)
        guard(guardian->recipe, ends[1]);
    close(ends[1]);
    guardian->socket = ends[0];
}

void guardian_close(struct guardian *guardian) {
    shutdown(guardian->socket, SHUT_RDWR);
    close(guardian->socket);
    kill(guardian->pid, SIGCONT);
    TEMP_FAILURE_RETRY(waitpid(guardian->pid, NULL, 0));
}

static void submit(const struct guardian *guardian, struct request *request) {
    union rights rights = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){request, sizeof *request}, .msg_iovlen = 1};
    uint32_t count = request->extras.descriptor_count;
    if (count) {
        rights.header.cmsg_len = CMSG_LEN(count * sizeof(int));
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        for (uint32_t i = 0; i < count; i++)
            memcpy(CMSG_DATA(&rights.header) + i * sizeof(int),
                   &request->extras.descriptors[i].ours, sizeof(int));
        message.msg_control = &rights;
        message.msg_controllen = CMSG_SPACE(count * sizeof(int));
    }
    kill(guardian->pid, SIGCONT);
    TEMP_FAILURE_RETRY(sendmsg(guardian->socket, &message, MSG_NOSIGNAL));
}

/* A guardian that was killed took the target with it; we replace it and say
 * that the tree was swept. */
static struct reply receive(struct guardian *guardian) {
    struct reply reply;
    if (TEMP_FAILURE_RETRY(recv(guardian->socket, &reply, sizeof reply, 0)) != sizeof reply) {
        guardian_close(guardian);
        guardian_open(guardian);
        guardian->running = false;
        guardian->status = SIGKILL;
        return (struct reply){.kind = SWEEP};
    }
    if (reply.kind == ENDED) {
        guardian->running = false;
        guardian->status = reply.value;
        if (reply.peak_rss > guardian->peak_rss)
            guardian->peak_rss = reply.peak_rss;
    }
    return reply;
}

static struct reply ask(struct guardian *guardian, struct request *request) {
    submit(guardian, request);
    struct reply reply;
    do
        reply = receive(guardian);
    while (reply.kind == ENDED);
    return reply;
}

int guardian_spawn(struct guardian *guardian, const struct spawn_extras *extras) {
    for (int attempt = 0; attempt < 2; attempt++) {
        struct reply reply = ask(guardian, &(struct request){.kind = SPAWN, .extras = *extras});
        if (reply.kind == SPAWN) {
            guardian->running = reply.value == 0;
            return reply.value;
        }
    }
    return ECHILD;
}

void guardian_signal(struct guardian *guardian, int signal) {
    submit(guardian, &(struct request){.kind = SIGNAL, .signal = signal});
}

void guardian_collect(struct guardian *guardian) {
    receive(guardian);
}

void guardian_sweep(struct guardian *guardian) {
    ask(guardian, &(struct request){.kind = SWEEP});
}
