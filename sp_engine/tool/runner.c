#include "sp_engine/tool/runner.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/tool/session_file.h"

#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Progress shows between batches, so their size follows the target's speed. */
#define BATCH_NS (250 * NS_PER_MS)
#define CUT_NOTE_LIMIT 5

struct runner {
    const struct command *command;
    struct exec_config config;
    struct executor *ex;
    char suffix[SUFFIX_SIZE], first_suffix[SUFFIX_SIZE];
    void (*prepare)(void *context, struct executor *ex);
    void *prepare_context;

    uint32_t edges_at_start, units_at_start;
    uint32_t edges_of_earlier_starts; /* Of the code that they loaded on the way. */
    uint32_t *renumbered;             /* Room for one run's hits, once there are such edges. */

    const struct runner_job *job;
    size_t numbers[EXEC_BATCH_LIMIT], count, batch_limit;
    bool is_void[EXEC_BATCH_LIMIT]; /* It only stands in for a file that gave no session. */
    size_t files_cut;
};

static volatile sig_atomic_t interrupted;

static void on_signal(int signal) {
    (void)signal;
    interrupted = 1;
}

bool runner_interrupted(void) {
    return interrupted;
}

static bool keep_going(void *context) {
    (void)context;
    return !interrupted;
}

static void remove_path(int status, void *path) {
    (void)status;
    remove(path);
    free(path);
}

const char *runner_private_dir(void) {
    const char *parent = getenv("AFL_TMPDIR");
    parent = parent && *parent ? parent : getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    char *pattern = xformat("%s/afl-sp.XXXXXX", parent);
    char *dir = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!dir)
        die("Cannot make a folder in '%s': %s.\n  Set AFL_TMPDIR to a folder that you can write.",
            parent, strerror(errno));
    on_exit(remove_path, dir);
    free(pattern);
    return dir;
}

/* In a folder of its own, because the file is unlinked and made anew for each
 * run, which would be unsafe where other users can write. */
static const char *private_input_path(const char *suffix) {
    char *path = xformat("%s/.cur_input%s%s", runner_private_dir(), *suffix ? "." : "", suffix);
    on_exit(remove_path, path);
    return path;
}

static void complete(struct exec_config *config, const char *suffix) {
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < ARRAY_LEN(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    if (!config->input_path)
        config->input_path = private_input_path(suffix);
    if (!config->max_input_size)
        config->max_input_size = RUNNER_FILE_LIMIT;
    config->keep_going = keep_going;
}

const char *runner_suffix_in(const char *path) {
    const char *name = basename(path), *dot = strrchr(name, '.');
    /* Digits alone are a serial number. */
    bool fits = dot && dot != name && strlen(dot) <= SUFFIX_SIZE / 2 &&
                fnmatch("*([0-9])[A-Za-z]*([A-Za-z0-9_+-])", dot + 1, FNM_EXTMATCH) == 0;
    return fits ? dot + 1 : "";
}

static const char *suffix_for(const struct command *command, const char *path) {
    bool by_name = false;
    for (char *const *word = command->target.argv; *word; word++)
        by_name |= strstr(*word, "@@") != NULL;
    if (!by_name || command->target.input_path)
        return "";
    const char *given = command->flag[SUFFIX_FLAG];
    if (given)
        return given + (*given == '.');
    const char *own = runner_suffix_in(path), *usual = command->campaign.suffix;
    /* A queue entry's name may end in its seed's, whose suffix the target never saw. */
    bool of_seed = command->campaign.known && strstr(basename(path), ",orig:");
    size_t length = strlen(path), usual_length = strlen(usual);
    bool is_usual = *usual && length > usual_length && path[length - usual_length - 1] == '.' &&
                    strcmp(path + length - usual_length, usual) == 0;
    return !*own || of_seed || is_usual ? usual : own;
}

void runner_prepare(struct exec_config *config, const struct command *command, const char *input) {
    complete(config, suffix_for(command, input));
}

static void beat(void *context, size_t runs) {
    const struct runner *runner = context;
    progress_add(runner->job ? runner->job->progress : NULL, runs);
}

static void start(struct runner *runner, const char *suffix) {
    snprintf(runner->suffix, sizeof runner->suffix, "%s", suffix);
    runner->config = runner->command->target;
    complete(&runner->config, suffix);
    if (!runner->config.pulse.beat)
        runner->config.pulse = (struct exec_pulse){beat, runner};
    fflush(stdout); /* The target may share it. */
    runner->ex = exec_open(&runner->config);
    if (!runner->ex)
        die("Interrupted while the target was starting.");
    runner->edges_at_start = exec_info(runner->ex)->edge_count;
    runner->units_at_start = exec_info(runner->ex)->unit_count;
    if (runner->prepare)
        runner->prepare(runner->prepare_context, runner->ex);
}

struct runner *runner_open(const struct command *command, const char *input) {
    struct runner *runner = xcalloc(1, sizeof *runner);
    runner->command = command;
    runner->batch_limit = 1;
    snprintf(runner->first_suffix, SUFFIX_SIZE, "%s", suffix_for(command, input));
    start(runner, runner->first_suffix);
    return runner;
}

void runner_close(struct runner *runner) {
    exec_close(runner->ex);
    free(runner->renumbered);
    free(runner);
}

struct executor *runner_executor(const struct runner *runner) {
    return runner->ex;
}

const char *runner_suffix(const struct runner *runner) {
    return runner->first_suffix;
}

void runner_on_start(struct runner *runner, void (*prepare)(void *context, struct executor *ex),
                     void *context) {
    runner->prepare = prepare;
    runner->prepare_context = context;
    if (prepare)
        prepare(context, runner->ex);
}

uint32_t runner_edge_count(const struct runner *runner) {
    return exec_info(runner->ex)->edge_count + runner->edges_of_earlier_starts;
}

bool runner_loaded_code(const struct runner *runner) {
    return runner->edges_of_earlier_starts ||
           exec_info(runner->ex)->unit_count != runner->units_at_start;
}

/* Two starts that load different libraries give their edges the same numbers. */
static bool pass_on(void *context, const struct exec_result *result) {
    struct runner *runner = context;
    struct exec_result ours = *result;
    if (runner->edges_of_earlier_starts && runner_edge_count(runner) <= SP_STATE_BASE) {
        if (!runner->renumbered)
            runner->renumbered = xcalloc(SP_COUNTER_LIMIT, sizeof *runner->renumbered);
        for (size_t i = 0; i < result->hit_count; i++) {
            uint32_t index = sp_hit_index(result->hits[i]);
            if (index >= runner->edges_at_start && index < SP_STATE_BASE)
                index += runner->edges_of_earlier_starts;
            runner->renumbered[i] = sp_hit(index, sp_hit_count(result->hits[i]));
        }
        ours.hits = runner->renumbered;
    }
    if (runner->is_void[result->index])
        ours = (struct exec_result){.index = result->index, .rejected = true};
    runner->job->on_result(runner->job->context, runner->numbers[result->index], &ours);
    return true;
}

static void flush(struct runner *runner) {
    uint64_t began_ns = monotonic_ns();
    if (runner->count)
        exec_run(runner->ex, runner->job->flags, pass_on, runner);
    if (interrupted)
        die("Interrupted before every input had run.");
    if (monotonic_ns() - began_ns > BATCH_NS)
        runner->batch_limit = (runner->batch_limit + 1) / 2;
    else if (runner->count == runner->batch_limit)
        runner->batch_limit = MIN(2 * runner->batch_limit, EXEC_BATCH_LIMIT);
    runner->count = 0;
}

static void add(struct runner *runner, size_t number, struct bytes input) {
    while (runner->count >= runner->batch_limit ||
           !exec_add(runner->ex, input.data ? input : LITERAL_BYTES("")))
        flush(runner);
    runner->is_void[runner->count] = !input.data;
    runner->numbers[runner->count++] = number;
}

static void use_suffix(struct runner *runner, const char *suffix) {
    if (strcmp(suffix, runner->suffix) == 0)
        return;
    flush(runner);
    runner->edges_of_earlier_starts = runner_edge_count(runner) - runner->edges_at_start;
    exec_close(runner->ex);
    start(runner, suffix);
}

void runner_run_inputs(struct runner *runner, const struct bytes *inputs, size_t count,
                       const struct runner_job *job) {
    runner->job = job;
    if (count)
        use_suffix(runner, runner->first_suffix);
    for (size_t i = 0; i < count; i++)
        if (inputs[i].size <= runner->config.max_input_size)
            add(runner, i, inputs[i]);
    flush(runner);
    runner->job = NULL;
}

static void add_file(struct runner *runner, size_t number, const char *path) {
    size_t size;
    bool cut;
    bool is_session = runner->config.net.transport;
    uint8_t *data = file_read(
        path, is_session ? IMPORT_FILE_LIMIT + 1 : runner->config.max_input_size, &size, &cut);
    if (!data)
        die("Cannot read '%s': %s.\n  Make it readable, or remove it.", path, strerror(errno));
    if (cut && !is_session && runner->files_cut++ < CUT_NOTE_LIMIT)
        note("Only the first %zu bytes of '%s' are run%s.", size, path,
             runner->files_cut == CUT_NOTE_LIMIT ? ", and so for all long files" : "");
    struct bytes file = {data, size};
    struct bytes input = is_session ? session_file_first(runner->command, path, file,
                                                         exec_info(runner->ex)->net.is_client)
                                    : file;
    add(runner, number, input);
    if (is_session)
        free((void *)input.data);
    free(data);
    /* The last name printed must be that of the input being run. */
    if (getenv("AFL_PRINT_FILENAMES")) {
        printf("Processing %s\n", path);
        fflush(stdout);
        flush(runner);
    }
}

struct turn {
    size_t file;
    const char *suffix;
    bool needs_start;
};

static int fewest_starts(const void *left, const void *right) {
    const struct turn *a = left, *b = right;
    int order = a->needs_start != b->needs_start ? ORDER(a->needs_start, b->needs_start)
                                                 : strcmp(a->suffix, b->suffix);
    return order ? order : ORDER(a->file, b->file);
}

void runner_run_files(struct runner *runner, const struct names *paths,
                      const struct runner_job *job) {
    runner->job = job;
    struct turn *turns = xcalloc(paths->count + 1, sizeof *turns);
    for (size_t i = 0; i < paths->count; i++) {
        const char *suffix = suffix_for(runner->command, paths->items[i]);
        turns[i] = (struct turn){i, suffix, strcmp(suffix, runner->suffix) != 0};
    }
    qsort(turns, paths->count, sizeof *turns, fewest_starts);
    for (const struct turn *turn = turns; turn < turns + paths->count; turn++) {
        use_suffix(runner, turn->suffix);
        add_file(runner, turn->file, paths->items[turn->file]);
    }
    flush(runner);
    runner->job = NULL;
    free(turns);
}

static _Noreturn void cannot_write(const char *path) {
    die("Cannot write '%s': %s.\n  Check the value of -o and the free space.", path,
        strerror(errno));
}

FILE *runner_create(const char *path) {
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (!file)
        cannot_write(path);
    return file;
}

void runner_finish(FILE *file, const char *path) {
    if (fflush(file) != 0 || ferror(file) || (file != stdout && fclose(file) != 0))
        cannot_write(path);
}
