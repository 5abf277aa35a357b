#include "sp_engine/tool/session.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"

#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Progress shows between batches, so their size follows the target's speed. */
#define BATCH_NS (250 * NS_PER_MS)
#define CUT_NOTE_LIMIT 5

struct session {
    const struct command *command;
    struct exec_config config;
    struct executor *ex;
    char suffix[SUFFIX_SIZE], first_suffix[SUFFIX_SIZE];
    void (*prepare)(void *context, struct executor *ex);
    void *prepare_context;

    uint32_t edges_at_start, units_at_start;
    uint32_t edges_of_earlier_starts; /* Of the code that they loaded on the way. */
    uint32_t *renumbered;             /* Room for one run's hits, once there are such edges. */

    const struct session_job *job;
    size_t numbers[EXEC_BATCH_LIMIT], count, batch_limit;
    size_t files_cut;
};

static volatile sig_atomic_t interrupted;

static void on_signal(int signal) {
    (void)signal;
    interrupted = 1;
}

bool session_interrupted(void) {
    return interrupted;
}

static bool keep_going(void *context) {
    (void)context;
    return !interrupted;
}

static void remove_input(int status, void *context) {
    (void)status;
    char *path = context;
    unlink(path);
    *strrchr(path, '/') = 0;
    rmdir(path);
    free(path);
}

/* In a folder of its own, because the file is unlinked and made anew for each
 * run, which would be unsafe where other users can write. */
static const char *private_input_path(const char *suffix) {
    const char *parent = getenv("AFL_TMPDIR");
    parent = parent && *parent ? parent : getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    char *pattern = xformat("%s/afl-sp.XXXXXX", parent);
    char *dir = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!dir)
        die("Cannot make a folder in '%s': %s.\n  Set AFL_TMPDIR to a folder that you can write.",
            parent, strerror(errno));
    char *path = xformat("%s/.cur_input%s%s", dir, *suffix ? "." : "", suffix);
    on_exit(remove_input, path);
    free(dir);
    free(pattern);
    return path;
}

static void complete(struct exec_config *config, const char *suffix) {
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < ARRAY_LEN(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    if (!config->input_path)
        config->input_path = private_input_path(suffix);
    if (!config->max_input_size)
        config->max_input_size = SESSION_FILE_LIMIT;
    config->keep_going = keep_going;
}

const char *session_suffix_in(const char *path) {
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
    const char *own = session_suffix_in(path), *usual = command->campaign.suffix;
    /* A queue entry's name may end in its seed's, whose suffix the target never saw. */
    bool of_seed = command->campaign.known && strstr(basename(path), ",orig:");
    size_t length = strlen(path), usual_length = strlen(usual);
    bool is_usual = *usual && length > usual_length && path[length - usual_length - 1] == '.' &&
                    strcmp(path + length - usual_length, usual) == 0;
    return !*own || of_seed || is_usual ? usual : own;
}

void session_prepare(struct exec_config *config, const struct command *command, const char *input) {
    complete(config, suffix_for(command, input));
}

static void start(struct session *session, const char *suffix) {
    snprintf(session->suffix, sizeof session->suffix, "%s", suffix);
    session->config = session->command->target;
    complete(&session->config, suffix);
    fflush(stdout); /* The target may share it. */
    session->ex = exec_open(&session->config);
    if (!session->ex)
        die("Interrupted while the target was starting.");
    session->edges_at_start = exec_info(session->ex)->edge_count;
    session->units_at_start = exec_info(session->ex)->unit_count;
    if (session->prepare)
        session->prepare(session->prepare_context, session->ex);
}

struct session *session_open(const struct command *command, const char *input) {
    struct session *session = xcalloc(1, sizeof *session);
    session->command = command;
    session->batch_limit = 1;
    snprintf(session->first_suffix, SUFFIX_SIZE, "%s", suffix_for(command, input));
    start(session, session->first_suffix);
    return session;
}

void session_close(struct session *session) {
    exec_close(session->ex);
    free(session->renumbered);
    free(session);
}

struct executor *session_executor(const struct session *session) {
    return session->ex;
}

const char *session_suffix(const struct session *session) {
    return session->first_suffix;
}

void session_on_start(struct session *session, void (*prepare)(void *context, struct executor *ex),
                      void *context) {
    session->prepare = prepare;
    session->prepare_context = context;
    if (prepare)
        prepare(context, session->ex);
}

uint32_t session_edge_count(const struct session *session) {
    return exec_info(session->ex)->edge_count + session->edges_of_earlier_starts;
}

bool session_loaded_code(const struct session *session) {
    return session->edges_of_earlier_starts ||
           exec_info(session->ex)->unit_count != session->units_at_start;
}

/* Two starts that load different libraries give their edges the same numbers. */
static bool pass_on(void *context, const struct exec_result *result) {
    struct session *session = context;
    struct exec_result ours = *result;
    if (session->edges_of_earlier_starts && session_edge_count(session) <= SP_STATE_BASE) {
        if (!session->renumbered)
            session->renumbered = xcalloc(SP_COUNTER_LIMIT, sizeof *session->renumbered);
        for (size_t i = 0; i < result->hit_count; i++) {
            uint32_t index = sp_hit_index(result->hits[i]);
            if (index >= session->edges_at_start && index < SP_STATE_BASE)
                index += session->edges_of_earlier_starts;
            session->renumbered[i] = sp_hit(index, sp_hit_count(result->hits[i]));
        }
        ours.hits = session->renumbered;
    }
    session->job->on_result(session->job->context, session->numbers[result->index], &ours);
    return true;
}

static void flush(struct session *session) {
    uint64_t began_ns = monotonic_ns();
    if (session->count)
        exec_run(session->ex, session->job->flags, pass_on, session);
    if (interrupted)
        die("Interrupted before every input had run.");
    if (monotonic_ns() - began_ns > BATCH_NS)
        session->batch_limit = (session->batch_limit + 1) / 2;
    else if (session->count == session->batch_limit)
        session->batch_limit = MIN(2 * session->batch_limit, EXEC_BATCH_LIMIT);
    progress_add(session->job->progress, session->count);
    session->count = 0;
}

static void add(struct session *session, size_t number, struct bytes input) {
    while (session->count >= session->batch_limit || !exec_add(session->ex, input))
        flush(session);
    session->numbers[session->count++] = number;
}

static void use_suffix(struct session *session, const char *suffix) {
    if (strcmp(suffix, session->suffix) == 0)
        return;
    flush(session);
    session->edges_of_earlier_starts = session_edge_count(session) - session->edges_at_start;
    exec_close(session->ex);
    start(session, suffix);
}

void session_run_inputs(struct session *session, const struct bytes *inputs, size_t count,
                        const struct session_job *job) {
    session->job = job;
    if (count)
        use_suffix(session, session->first_suffix);
    for (size_t i = 0; i < count; i++)
        if (inputs[i].size <= session->config.max_input_size)
            add(session, i, inputs[i]);
    flush(session);
}

static void add_file(struct session *session, size_t number, const char *path) {
    size_t size;
    bool cut;
    uint8_t *data = file_read(path, session->config.max_input_size, &size, &cut);
    if (!data)
        die("Cannot read '%s': %s.\n  Make it readable, or remove it.", path, strerror(errno));
    if (cut && session->files_cut++ < CUT_NOTE_LIMIT)
        note("Only the first %zu bytes of '%s' are run%s.", size, path,
             session->files_cut == CUT_NOTE_LIMIT ? ", and so for all long files" : "");
    add(session, number, (struct bytes){data, size});
    free(data);
    /* The last name printed must be that of the input being run. */
    if (getenv("AFL_PRINT_FILENAMES")) {
        printf("Processing %s\n", path);
        fflush(stdout);
        flush(session);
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

void session_run_files(struct session *session, const struct names *paths,
                       const struct session_job *job) {
    session->job = job;
    struct turn *turns = xcalloc(paths->count + 1, sizeof *turns);
    for (size_t i = 0; i < paths->count; i++) {
        const char *suffix = suffix_for(session->command, paths->items[i]);
        turns[i] = (struct turn){i, suffix, strcmp(suffix, session->suffix) != 0};
    }
    qsort(turns, paths->count, sizeof *turns, fewest_starts);
    for (const struct turn *turn = turns; turn < turns + paths->count; turn++) {
        use_suffix(session, turn->suffix);
        add_file(session, turn->file, paths->items[turn->file]);
    }
    flush(session);
    free(turns);
}

static _Noreturn void cannot_write(const char *path) {
    die("Cannot write '%s': %s.\n  Check the value of -o and the free space.", path,
        strerror(errno));
}

FILE *session_create(const char *path) {
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (!file)
        cannot_write(path);
    return file;
}

void session_finish(FILE *file, const char *path) {
    if (fflush(file) != 0 || ferror(file) || (file != stdout && fclose(file) != 0))
        cannot_write(path);
}
