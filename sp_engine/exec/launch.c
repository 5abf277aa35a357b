#include "sp_engine/exec/launch.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/exec/environment.h"
#include "sp_engine/exec/temp_dir.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEATHS_PER_LOOK 32
#define MSAN_EXIT_CODE 86
#define LSAN_EXIT_CODE 23

struct launch {
    const struct exec_config *config;
    struct program program;
    struct names arguments;
    struct environment environment;
    char *temp_dir;
    uint32_t deaths;
    struct spawn_recipe recipe;
    struct guardian guardian;
    struct sp_input_file input;
};

/* Returns whether any argument names the input file. */
static bool build_arguments(const struct exec_config *config, struct names *arguments) {
    while (config->argv[arguments->count])
        arguments->count++;
    arguments->items = xcalloc(arguments->count + 1, sizeof(char *));
    bool names_input = false;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = config->argv[i];
        const char *mark = i && config->input_path ? strstr(word, "@@") : NULL;
        arguments->items[i] =
            mark ? xformat("%.*s%s%s", (int)(mark - word), word, config->input_path, mark + 2)
                 : xstrdup(word);
        names_input |= mark != NULL;
    }
    return names_input;
}

static struct sp_input_file open_input(const struct exec_config *config, bool by_path) {
    if (by_path)
        return (struct sp_input_file){
            .path = config->input_path, .never_unlink = config->keep_input_file, .fd = -1};
    int fd = memfd_create("afl-sp-stdin", MFD_CLOEXEC);
    int spare = fd < 0 ? -1 : sp_spare_descriptor(fd);
    if (spare < 0)
        die("Cannot make a file for the target's input: %s.\n  Check 'ulimit -n'.",
            strerror(fd < 0 ? errno : -spare));
    close(fd);
    return (struct sp_input_file){.fd = spare};
}

/* The simulated network holds with or without a namespace, so only the files call for a word.
 * Triage has an error file, and does not repeat what the campaign has said. */
static void choose_view(const struct exec_config *config, struct spawn_recipe *recipe) {
    recipe->view = (struct view_request){!config->real_files, recipe->temp_dir};
    struct view_refusals refusals = view_negotiate(&recipe->view);
    if (refusals.of_files && !config->error_path)
        note("The server can change and delete real files, as it has no private view of them "
             "here (%s). Each session's changes are undone as far as can be. Run it as a user "
             "who owns nothing of value, or allow user namespaces and overlayfs.",
             refusals.of_files);
    recipe->has_view = !refusals.of_network;
    recipe->lent_file = config->own_preload;
    free(refusals.of_files);
    free(refusals.of_network);
}

/* The guardian keeps a copy of the recipe, so any change to that needs a new one. */
static void open_guardian(struct launch *launch) {
    const struct exec_config *config = launch->config;
    launch->temp_dir = temp_dir_make();
    struct exec_config as_seen = *config;
    if (config->net.transport && config->own_preload)
        as_seen.own_preload = LENT_PATH;
    launch->environment = environment_build(&as_seen, &launch->program, launch->temp_dir);
    struct names *variables = &launch->environment.variables;
    variables->items =
        xrealloc(variables->items, variables->count + SPAWN_VARIABLES + 1, sizeof(char *));
    variables->items[variables->count] = NULL;
    launch->recipe = (struct spawn_recipe){
        .path = launch->program.path,
        .argv = launch->arguments.items,
        .environment = variables->items,
        .stdin_fd = config->inherit_stdin ? STDIN_FILENO : launch->input.fd,
        .show_output = config->show_output,
        .core_dumps = config->core_dumps,
        .error_path = config->error_path,
        .temp_dir = launch->temp_dir,
        .address_space = launch->program.sanitized ? 0 : config->memory_limit,
        .stop_signal = config->server_kill_signal,
    };
    if (config->net.transport)
        choose_view(config, &launch->recipe);
    launch->guardian = (struct guardian){.recipe = &launch->recipe};
    guardian_open(&launch->guardian);
}

static void close_guardian(struct launch *launch) {
    guardian_close(&launch->guardian);
    names_free(&launch->environment.variables);
    free(launch->temp_dir);
}

struct launch *launch_open(const struct exec_config *config) {
    struct launch *launch = xcalloc(1, sizeof *launch);
    launch->config = config;
    launch->program = program_examine(config);
    bool by_path = build_arguments(config, &launch->arguments) || config->input_path_fixed;
    if (by_path && config->net.transport)
        die("Under --net the target takes its input at the socket.\n  Leave out @@ and -f.");
    launch->input = open_input(config, by_path);
    /* Sanitizers reserve terabytes, so no address-space limit can suit them. */
    if (config->memory_limit && launch->program.sanitized && !launch->program.native)
        note("The memory limit is ignored: a sanitizer build needs afl-sp-cc to have one.");
    open_guardian(launch);
    return launch;
}

void launch_close(struct launch *launch) {
    close_guardian(launch);
    if (launch->input.fd >= 0)
        close(launch->input.fd);
    if (launch->input.path && !launch->config->input_path_fixed && !launch->input.never_unlink &&
        !launch->config->borrows_input_file)
        unlink(launch->input.path);
    names_free(&launch->arguments);
    free(launch->program.path);
    free(launch);
}

bool launch_learn(struct launch *launch, uint32_t abilities, const char *own_options) {
    struct program *program = &launch->program;
    bool harness = abilities & SP_HAS_DRIVER, sanitized = abilities & SP_HAS_SANITIZER;
    bool threads = harness && abilities & SP_HAS_THREADS;
    bool is_news = threads || (harness && !program->harness) ||
                   (sanitized && !program->sanitized) || *own_options;
    program->native = true;
    program->harness = harness;
    program->persistent |= harness;
    program->starts_threads = threads;
    /* One that a script has hidden is taken for ASan. */
    if (sanitized && !program->sanitized)
        program->sanitized = program->shadow_memory = program->leak_checker = true;
    snprintf(program->own_options, sizeof program->own_options, "%.*s", SP_OWN_OPTIONS_SIZE - 1,
             own_options);
    if (is_news) {
        close_guardian(launch);
        open_guardian(launch);
    }
    return is_news;
}

const struct program *launch_program(const struct launch *launch) {
    return &launch->program;
}

void launch_start(struct launch *launch, const struct spawn_extras *extras) {
    int error = guardian_spawn(&launch->guardian, extras);
    if (error == EMFILE)
        die("Cannot start '%s': the limit on open files is too low.\n"
            "  AFL's protocol uses descriptor 199, so raise 'ulimit -n' to 256 or more.",
            launch->program.path);
    if (error)
        die("Cannot execute '%s': %s.\n"
            "  Check that it runs by hand on this machine, and is not being rebuilt.",
            launch->program.path, strerror(error));
}

enum launch_event launch_wait(struct launch *launch, int fd, uint64_t deadline_ns) {
    for (;;) {
        uint64_t now = monotonic_ns();
        uint64_t left = launch->guardian.running && deadline_ns > now ? deadline_ns - now : 0;
        struct pollfd watched[] = {{.fd = fd, .events = POLLIN},
                                   {.fd = launch->guardian.socket, .events = POLLIN}};
        int ready = ppoll(watched, 2, &(struct timespec){0, (long)MIN(left, ASK_EVERY_NS)}, NULL);
        if (watched[0].revents)
            return LAUNCH_READABLE;
        if (watched[1].revents)
            guardian_collect(&launch->guardian);
        if (!launch->guardian.running)
            return LAUNCH_ENDED;
        if (!exec_may_wait(launch->config))
            return LAUNCH_ABANDONED;
        if (ready == 0 && left <= ASK_EVERY_NS)
            return LAUNCH_TIMED_OUT;
    }
}

int launch_status(const struct launch *launch) {
    return launch->guardian.status;
}

uint64_t launch_peak_rss(const struct launch *launch) {
    return launch->guardian.peak_rss;
}

void launch_signal(struct launch *launch, int signal) {
    guardian_signal(&launch->guardian, signal);
}

void launch_stop(struct launch *launch) {
    guardian_sweep(&launch->guardian);
}

bool launch_count_death(struct launch *launch) {
    return ++launch->deaths % DEATHS_PER_LOOK == 0 && launch->temp_dir &&
           temp_dir_is_littered(launch->temp_dir);
}

const struct sp_input_file *launch_input(const struct launch *launch) {
    return &launch->input;
}

void launch_write_input(struct launch *launch, struct bytes input) {
    int error = sp_input_file_write(&launch->input, input.data, input.size);
    if (error)
        die("Cannot write the target's input to '%s': %s.\n"
            "  Free some space or mend the folder's permissions, then resume with '-i -'.",
            launch->input.path ? launch->input.path : "its stdin", strerror(error));
}

enum leak_checks launch_leak_checks(const struct launch *launch) {
    return launch->environment.leak_checks;
}

bool launch_is_crash_code(const struct launch *launch, int exit_code) {
    const struct exec_config *config = launch->config;
    if (config->has_crash_exit_code && exit_code == (config->crash_exit_code & 0xff))
        return true;
    return launch->program.sanitized &&
           (exit_code == MSAN_EXIT_CODE || exit_code == LSAN_EXIT_CODE);
}

void launch_judge(const struct launch *launch, int status, bool killed,
                  struct exec_result *result) {
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    result->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    if (killed && (!signal || signal == SIGKILL || signal == launch->config->kill_signal))
        result->outcome = EXEC_TIMEOUT;
    else if (signal || (WIFEXITED(status) && launch_is_crash_code(launch, result->exit_code)))
        result->outcome = EXEC_CRASH;
    else
        result->outcome = EXEC_OK;
    result->signal = result->outcome == EXEC_CRASH ? signal : 0;
}

void launch_fail_start(struct launch *launch) {
    const char *path = launch->program.path;
    const char *advice =
        launch->recipe.address_space
            ? "Raise the memory limit (-m), or set AFL_DEBUG_CHILD=1 to see what it prints."
            : "Run it by hand, or set AFL_DEBUG_CHILD=1 to see what it prints.";
    /* A closed pipe can reach us a moment before the news of the death. */
    bool ended = launch_wait(launch, -1, monotonic_ns() + 5 * ASK_EVERY_NS) == LAUNCH_ENDED;
    int status = launch_status(launch);
    launch_stop(launch);
    if (!ended)
        die("Timeout while starting '%s': it was not ready for input after %u ms.\n"
            "  If it is just slow to start, raise AFL_FORKSRV_INIT_TMOUT. If it uses\n"
            "  __AFL_INIT(), check that it gets there without waiting for anything.",
            path, launch->config->start_timeout_ms);
    if (WIFSIGNALED(status))
        die("The target binary crashed before it took any input: '%s' died of signal %d (%s).\n"
            "  %s",
            path, WTERMSIG(status), strsignal(WTERMSIG(status)), advice);
    if (!launch->program.instrumented)
        die("No instrumentation detected: '%s' exited with %d and started no fork server.\n"
            "  Build the program with afl-sp-cc, or pass -n to fuzz it blindly.",
            path, WEXITSTATUS(status));
    die("The target binary terminated before it took any input: '%s' exited with %d.\n  %s\n  %s",
        path, WEXITSTATUS(status),
        launch->config->net.transport
            ? "A server does so if it cannot use its arguments, its configuration or its user."
            : "It may lack a library or an argument, or never reach __AFL_INIT().",
        advice);
}
