#include "sp_engine/exec/classic.h"

#include "sp_abi/signatures.h"
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"
#include "sp_base/monotonic.h"
#include "sp_engine/exec/classic_map.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORDERS_FD 198
#define ANSWERS_FD 199
#define DEFAULT_SEGMENT_SIZE (8U << 20)
#define UNANNOUNCED_MAP_SIZE 65536U

/* For what takes a healthy fork server no time: to fork, or to reap. */
#define SERVER_PATIENCE_NS (2 * NS_PER_SECOND)

struct classic {
    const struct exec_config *config;
    struct launch *launch;
    struct exec_info *info;
    struct classic_map map;
    struct segment input;  /* A length word, then the bytes. */
    struct segment maxima; /* For a target of ours that runs without a fork server. */
    struct classic_hello hello;

    bool serving;
    int orders[2]; /* We keep the reading end too, so a dead server raises no SIGPIPE. */
    int answers;
    uint64_t deadline_ns;
    enum launch_event last_event;
    pid_t stopped_child; /* A persistent one, between inputs; else 0. */
    bool child_was_killed;
};

static bool has_server(const struct classic *classic) {
    return !classic->config->no_fork_server && !classic->config->uninstrumented;
}

static void allow(struct classic *classic, uint64_t ns) {
    classic->deadline_ns = monotonic_ns() + ns;
}

/* Returns how many bytes came; if none, `last_event` says why. */
static size_t receive_some(struct classic *classic, void *data, size_t room) {
    classic->last_event = launch_wait(classic->launch, classic->answers, classic->deadline_ns);
    if (classic->last_event != LAUNCH_READABLE)
        return 0;
    ssize_t got = read(classic->answers, data, room);
    if (got <= 0)
        classic->last_event = LAUNCH_ENDED;
    return got > 0 ? (size_t)got : 0;
}

static bool receive(void *context, void *data, size_t size) {
    for (size_t done = 0, got; done < size; done += got)
        if (!(got = receive_some(context, (char *)data + done, size - done)))
            return false;
    return true;
}

static bool send_word(void *context, uint32_t word) {
    const struct classic *classic = context;
    return write_all(classic->orders[1], &word, sizeof word);
}

static void stop_server(struct classic *classic) {
    launch_stop(classic->launch);
    if (classic->serving) {
        close(classic->orders[0]);
        close(classic->orders[1]);
        close(classic->answers);
    }
    classic->serving = classic->child_was_killed = false;
    classic->stopped_child = 0;
}

static struct spawn_extras map_extras(const struct classic *classic) {
    const struct segment *map = &classic->map.segment;
    struct spawn_extras extras = {.shared_bytes = map->size};
    if (map->data) {
        snprintf(extras.variables[0], sizeof *extras.variables, SP_CLASSIC_MAP_VARIABLE "=%d",
                 map->id);
        snprintf(extras.variables[1], sizeof *extras.variables, "AFL_MAP_SIZE=%zu", map->size);
    }
    return extras;
}

static enum classic_problem spawn_and_greet(struct classic *classic) {
    stop_server(classic);
    int answers[2];
    if (pipe2(classic->orders, O_CLOEXEC) != 0 || pipe2(answers, O_CLOEXEC) != 0)
        die("Cannot make the fork server's pipes: %s.\n  Check 'ulimit -n'.", strerror(errno));
    /* A server that answers without reading must not be able to block us. */
    fcntl(classic->orders[1], F_SETFL, O_NONBLOCK);
    fcntl(answers[0], F_SETFL, O_NONBLOCK);
    classic->answers = answers[0];
    classic->serving = true;

    struct spawn_extras extras = map_extras(classic);
    snprintf(extras.variables[2], sizeof *extras.variables, SP_CLASSIC_INPUT_VARIABLE "=%d",
             classic->input.id);
    extras.shared_bytes += classic->input.size;
    extras.descriptors[0].ours = classic->orders[0];
    extras.descriptors[0].theirs = ORDERS_FD;
    extras.descriptors[1].ours = answers[1];
    extras.descriptors[1].theirs = ANSWERS_FD;
    extras.descriptor_count = 2;
    launch_start(classic->launch, &extras);
    close(answers[1]);

    free(classic->hello.tokens);
    allow(classic, classic->config->start_timeout_ms * NS_PER_MS);
    return classic_handshake(&(struct classic_channel){receive, send_word, classic},
                             &classic->hello);
}

/* Starts the target, again with a larger map for as long as it asks for one. */
static enum classic_problem negotiate(struct classic *classic) {
    struct segment *segment = &classic->map.segment;
    for (;;) {
        enum classic_problem problem = spawn_and_greet(classic);
        size_t wanted = problem == CLASSIC_MAP_TOO_SMALL ? segment->size * 2
                        : problem                        ? 0
                                                         : classic->hello.map_size;
        if (wanted <= segment->size || segment->size == CLASSIC_MAP_LIMIT)
            return problem;
        /* At least doubling, so that a target that always wants more is soon refused. */
        segment_make(segment, MIN(MAX(wanted, segment->size * 2), CLASSIC_MAP_LIMIT));
    }
}

static void lay_out_map(struct classic *classic) {
    /* The option word cannot tell of a size above the default segment's. */
    size_t segment_size = classic->map.segment.size;
    uint32_t fallback =
        classic->config->map_size ? classic->config->map_size : UNANNOUNCED_MAP_SIZE;
    classic_map_lay_out(&classic->map, &classic->hello,
                        segment_size > DEFAULT_SEGMENT_SIZE ? (uint32_t)segment_size : fallback);
    classic->info->edge_count = classic_map_counters(&classic->map);
}

static _Noreturn void refuse(struct classic *classic, enum classic_problem problem) {
    stop_server(classic);
    die("The target '%s' %s", launch_program(classic->launch)->path, classic_problem_text(problem));
}

/* Returns false if keep_going() said no. */
static bool start_server(struct classic *classic) {
    enum classic_problem problem = negotiate(classic);
    if (problem == CLASSIC_SILENT && classic->last_event == LAUNCH_ABANDONED) {
        stop_server(classic);
        return false;
    }
    if (problem == CLASSIC_SILENT)
        launch_fail_start(classic->launch);
    if (problem)
        refuse(classic, problem);
    lay_out_map(classic);
    return true;
}

/* Without a fork server the greeting is still the only word on the map's layout. */
static void learn_layout(struct classic *classic) {
    if (launch_program(classic->launch)->instrumented && negotiate(classic) != CLASSIC_FINE)
        classic->hello = (struct classic_hello){.tokens = classic->hello.tokens};
    stop_server(classic);
    lay_out_map(classic);
}

struct classic *classic_open(const struct exec_config *config, struct launch *launch,
                             struct exec_info *info) {
    struct classic *classic = xcalloc(1, sizeof *classic);
    classic->config = config;
    classic->launch = launch;
    classic->info = info;
    if (config->uninstrumented)
        return classic;
    classic->map.has_sign_of_life = !launch_program(launch)->native;
    segment_make(&classic->map.segment, MAX(config->map_size, DEFAULT_SEGMENT_SIZE));
    segment_make(&classic->input, sizeof(uint32_t) + config->max_input_size);
    if (!has_server(classic)) {
        learn_layout(classic);
        if (launch_program(launch)->native)
            segment_make(&classic->maxima, SP_MAX_SLOTS * sizeof(uint64_t));
    } else if (start_server(classic)) {
        info->persistent = launch_program(launch)->persistent;
        info->deferred = launch_program(launch)->deferred;
        info->shared_input = classic->hello.shared_input;
    } else {
        classic_close(classic);
        return NULL;
    }
    if (classic->map.counter_count > info->edge_count)
        note("The target has %u counters; they are folded into %u.", classic->map.counter_count,
             info->edge_count);
    return classic;
}

void classic_close(struct classic *classic) {
    stop_server(classic);
    segment_drop(&classic->map.segment);
    segment_drop(&classic->input);
    segment_drop(&classic->maxima);
    free(classic->hello.tokens);
    free(classic);
}

void classic_restart(struct classic *classic) {
    stop_server(classic);
}

struct bytes classic_offered_tokens(const struct classic *classic) {
    return (struct bytes){classic->hello.tokens, classic->hello.tokens_size};
}

static pid_t parent_of(pid_t pid) {
    char path[32], text[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    /* "PID (NAME) STATE PARENT", where the name may hold anything. */
    const char *name_end = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(fd);
    return name_end ? (pid_t)strtol(name_end + strlen(") S "), NULL, 10) : 0;
}

static bool is_descendant(pid_t pid) {
    while (pid > 1)
        if ((pid = parent_of(pid)) == getpid())
            return true;
    return false;
}

/* The pid is only the target's word, so it is checked before it is used. */
static bool kill_child(struct classic *classic, pid_t child, int signal) {
    classic->child_was_killed = is_descendant(child) && kill(child, signal) == 0;
    classic->stopped_child = 0;
    return classic->child_was_killed;
}

static int kill_signal(const struct classic *classic) {
    return classic->config->kill_signal ? classic->config->kill_signal : SIGKILL;
}

static void deliver(struct classic *classic, struct bytes input) {
    if (!classic->hello.shared_input) {
        launch_write_input(classic->launch, input);
        return;
    }
    uint32_t size = (uint32_t)input.size;
    memcpy(classic->input.data, &size, sizeof size);
    memcpy(classic->input.data + sizeof size, input.data, size);
}

/* Returns false if the server is of no more use; `last_event` says why. */
static bool run_served(struct classic *classic, struct bytes input, struct classic_run *run) {
    deliver(classic, input);
    classic->last_event = LAUNCH_ENDED;
    if (!send_word(classic, classic->child_was_killed))
        return false;
    classic->child_was_killed = false;

    /* On one core the server has mostly answered by the time we run again, perhaps
     * with both words. Reading before waiting saves a system call. */
    struct {
        pid_t pid;
        int status;
    } answer;
    allow(classic, SERVER_PATIENCE_NS + classic->config->timeout_ms * NS_PER_MS);
    ssize_t early = read(classic->answers, &answer, sizeof answer);
    size_t got = early > 0 ? (size_t)early : receive_some(classic, &answer, sizeof answer);
    if (got != sizeof answer.pid && got != sizeof answer)
        return false;
    if (answer.pid <= 0) {
        enum classic_problem problem = classic_error_word((uint32_t)answer.pid);
        refuse(classic, problem ? problem : CLASSIC_NO_CHILD);
    }
    run->new_process = answer.pid != classic->stopped_child;

    allow(classic, classic->config->timeout_ms * NS_PER_MS);
    if (got != sizeof answer && !receive(classic, &answer.status, sizeof answer.status)) {
        run->killed = classic->last_event == LAUNCH_TIMED_OUT;
        allow(classic, SERVER_PATIENCE_NS);
        if (!run->killed || !kill_child(classic, answer.pid, kill_signal(classic)) ||
            !receive(classic, &answer.status, sizeof answer.status))
            return false;
    }
    /* A child that stopped just as it was signalled must really go, or the server
     * would wait for it for ever. */
    bool lives_on = WIFSTOPPED(answer.status);
    if (lives_on && run->killed)
        kill_child(classic, answer.pid, SIGKILL);
    classic->stopped_child = lives_on && !run->killed ? answer.pid : 0;
    run->status = lives_on ? 0 : answer.status;
    return true;
}

/* A server that is lost gets one more try, since the input may be innocent. One
 * that takes the server down twice is reported as a hang. */
static bool run_with_server(struct classic *classic, struct bytes input, bool fresh,
                            struct classic_run *run) {
    if (fresh && classic->stopped_child && !kill_child(classic, classic->stopped_child, SIGKILL))
        stop_server(classic);
    for (int attempt = 0; attempt < 2 && !run->killed; attempt++) {
        if (!classic->serving && !start_server(classic))
            return false;
        if (run_served(classic, input, run))
            return true;
        stop_server(classic);
        if (classic->last_event == LAUNCH_ABANDONED)
            return false;
    }
    *run = (struct classic_run){.status = SIGKILL, .killed = true, .new_process = true};
    return true;
}

static bool run_by_exec(struct classic *classic, struct bytes input, struct classic_run *run) {
    launch_write_input(classic->launch, input);
    struct spawn_extras extras = map_extras(classic);
    if (classic->maxima.data)
        snprintf(extras.variables[2], sizeof *extras.variables, SP_MAXIMA_VARIABLE "=%d",
                 classic->maxima.id);
    launch_start(classic->launch, &extras);
    allow(classic, classic->config->timeout_ms * NS_PER_MS);
    enum launch_event event = launch_wait(classic->launch, -1, classic->deadline_ns);
    run->killed = event == LAUNCH_TIMED_OUT;
    if (run->killed) {
        launch_signal(classic->launch, kill_signal(classic));
        event = launch_wait(classic->launch, -1, monotonic_ns() + SERVER_PATIENCE_NS);
    }
    run->status = event == LAUNCH_ENDED ? launch_status(classic->launch) : SIGKILL;
    run->new_process = true;
    if (event != LAUNCH_ENDED)
        launch_stop(classic->launch);
    if (classic->map.segment.data) {
        classic_map_extend(&classic->map);
        classic->info->edge_count = classic_map_counters(&classic->map);
    }
    return event != LAUNCH_ABANDONED;
}

bool classic_run(struct classic *classic, struct bytes input, bool fresh, struct classic_run *run) {
    *run = (struct classic_run){0};
    bool done = has_server(classic) ? run_with_server(classic, input, fresh, run)
                                    : run_by_exec(classic, input, run);
    struct classic_map *map = &classic->map;
    if (!map->segment.data)
        return done;
    (done ? classic_map_settle : classic_map_clear)(map);
    run->counters = map->segment.data;
    run->maxima = map->ijon ? map->maxima : (uint64_t *)classic->maxima.data;
    return done;
}
