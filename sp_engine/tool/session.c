#include "sp_engine/tool/session.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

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
static const char *private_input_path(void) {
    const char *parent = getenv("AFL_TMPDIR");
    parent = parent && *parent ? parent : getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    char *pattern = xformat("%s/afl-sp.XXXXXX", parent);
    char *dir = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!dir)
        die("Cannot make a folder in '%s': %s.\n  Set AFL_TMPDIR to a folder that you can write.",
            parent, strerror(errno));
    char *path = xformat("%s/.cur_input", dir);
    on_exit(remove_input, path);
    free(dir);
    free(pattern);
    return path;
}

void session_prepare(struct exec_config *config) {
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < ARRAY_LEN(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    if (!config->input_path)
        config->input_path = private_input_path();
    config->keep_going = keep_going;
}

struct executor *session_open(struct exec_config *config) {
    session_prepare(config);
    fflush(stdout); /* The target may share it. */
    struct executor *ex = exec_open(config);
    if (!ex)
        die("Interrupted while the target was starting.");
    return ex;
}

struct sized_path {
    char *path;
    off_t size;
};

static int shortest_first(const void *left, const void *right) {
    const struct sized_path *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size ? -1 : 1) : strcmp(a->path, b->path);
}

struct names session_find_inputs(const char *dir) {
    struct names paths;
    if (!dir_walk(dir, &paths))
        die("Cannot read the input folder '%s': %s.\n  Check the value of -i.", dir,
            strerror(errno));
    struct sized_path *files = xcalloc(paths.count + 1, sizeof *files);
    size_t count = 0;
    for (size_t i = 0; i < paths.count; i++) {
        struct stat info;
        if (stat(paths.items[i], &info) == 0 && info.st_size > 0)
            files[count++] = (struct sized_path){paths.items[i], info.st_size};
        else
            free(paths.items[i]);
    }
    if (!count)
        die("'%s' holds no input.\n  Give -i a folder with at least one file that is not empty.",
            dir);
    qsort(files, count, sizeof *files, shortest_first);
    for (paths.count = 0; paths.count < count; paths.count++)
        paths.items[paths.count] = files[paths.count].path;
    free(files);
    return paths;
}

static bool pass_on(void *context, const struct exec_result *result) {
    const struct session_batch *batch = context;
    batch->on_result(batch->context, batch->numbers[result->index], result);
    return true;
}

void session_flush(struct session_batch *batch) {
    if (batch->count)
        exec_run(batch->ex, batch->flags, pass_on, batch);
    batch->count = 0;
    if (interrupted)
        die("Interrupted before every input had run.");
}

void session_add(struct session_batch *batch, size_t number, struct bytes input) {
    while (!exec_add(batch->ex, input))
        session_flush(batch);
    batch->numbers[batch->count++] = number;
}

void session_run_files(struct executor *ex, const struct names *paths, unsigned flags,
                       session_callback *on_result, void *context) {
    /* The last name printed must be that of the input being run. */
    bool print_names = getenv("AFL_PRINT_FILENAMES");
    struct session_batch batch = {
        .ex = ex, .flags = flags, .on_result = on_result, .context = context};
    for (size_t i = 0; i < paths->count; i++) {
        size_t size;
        bool cut;
        uint8_t *data = file_read(paths->items[i], SESSION_FILE_LIMIT, &size, &cut);
        if (!data)
            die("Cannot read '%s': %s.\n  Make it readable, or remove it.", paths->items[i],
                strerror(errno));
        if (cut)
            note("Only the first %zu bytes of '%s' are run.", size, paths->items[i]);
        session_add(&batch, i, (struct bytes){data, size});
        free(data);
        if (print_names) {
            printf("Processing %s\n", paths->items[i]);
            fflush(stdout);
            session_flush(&batch);
        }
    }
    session_flush(&batch);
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

static int by_last_part(const void *left, const void *right, void *context) {
    char *const *paths = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = strcmp(basename(paths[a]), basename(paths[b]));
    return order ? order : (a > b) - (a < b);
}

struct names session_output_paths(const char *dir, const struct names *inputs) {
    struct names outputs = {xcalloc(inputs->count, sizeof(char *)), inputs->count};
    size_t *order = xcalloc(inputs->count, sizeof *order);
    for (size_t i = 0; i < inputs->count; i++)
        order[i] = i;
    qsort_r(order, inputs->count, sizeof *order, by_last_part, inputs->items);
    for (size_t i = 0; i < inputs->count; i++) {
        const char *path = inputs->items[order[i]], *name = basename(path);
        bool taken = i && strcmp(name, basename(inputs->items[order[i - 1]])) == 0;
        outputs.items[order[i]] =
            taken ? xformat("%s/%.*s,%08x", dir, NAME_MAX - 9, name, XXH32(path, strlen(path), 0))
                  : xformat("%s/%s", dir, name);
    }
    free(order);
    return outputs;
}
