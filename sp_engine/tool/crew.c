#include "sp_engine/tool/crew.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The tasks take stretches of this many files in turn. */
#define STRETCH 64
/* Lets a task work ahead while the reader waits for another. */
#define PIPE_BYTES (1 << 20)

/* In the pipe, the hits follow. */
struct run_head {
    uint32_t number; /* Within the stretch. */
    uint32_t outcome, rejected, hit_count;
};

struct task {
    pid_t pid;
    FILE *results;
};

static void write_result(void *stream, size_t number, const struct exec_result *result) {
    struct run_head head = {number, result->outcome, result->rejected, result->hit_count};
    fwrite(&head, sizeof head, 1, stream);
    if (result->hit_count)
        fwrite(result->hits, sizeof *result->hits, result->hit_count, stream);
}

static _Noreturn void work(const struct command *command, const struct names *paths, size_t first,
                           size_t stride, struct progress *progress, int out) {
    signal(SIGPIPE, SIG_IGN);
    struct runner *runner = runner_open(command, paths->items[first]);
    bool going = true;
    for (size_t at = first; going && at < paths->count; at += stride) {
        char *results = NULL;
        size_t size = 0;
        FILE *stream = must(open_memstream(&results, &size));
        struct names stretch = {paths->items + at, MIN(STRETCH, paths->count - at)};
        runner_run_files(runner, &stretch,
                         &(struct runner_job){EXEC_REPORT_ALL, write_result, stream, progress});
        must(fclose(stream) == 0 ? results : NULL);
        going = !runner_loaded_code(runner) && write_all(out, results, size);
        free(results);
    }
    runner_close(runner);
    exit(0);
}

static void start(struct task *crew, size_t index, size_t tasks, const struct command *command,
                  const struct names *paths, struct progress *progress) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        die("Cannot start task %zu: %s.\n  Give -T a smaller number.", index + 1, strerror(errno));
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    crew[index] = (struct task){.results = must(fdopen(ends[0], "r"))};
    fflush(stdout);
    crew[index].pid = process_fork_tied(SIGTERM);
    if (crew[index].pid == 0) {
        /* Or a task would not notice that the reader has gone. */
        for (size_t i = 0; i <= index; i++)
            fclose(crew[i].results);
        work(command, paths, index * STRETCH, tasks * STRETCH, progress, ends[1]);
    }
    close(ends[1]);
}

static bool read_result(FILE *stream, uint32_t *hits, struct exec_result *result) {
    struct run_head head;
    if (fread(&head, sizeof head, 1, stream) != 1 || head.hit_count > SP_COUNTER_LIMIT ||
        fread(hits, sizeof *hits, head.hit_count, stream) != head.hit_count)
        return false;
    *result = (struct exec_result){.index = head.number,
                                   .outcome = head.outcome,
                                   .rejected = head.rejected,
                                   .hits = hits,
                                   .hit_count = head.hit_count};
    return true;
}

static void dismiss(struct task *crew, size_t tasks) {
    for (size_t i = 0; i < tasks; i++)
        fclose(crew[i].results);
    bool failed = false;
    for (size_t i = 0; i < tasks; i++) {
        int status = 0;
        failed |= waitpid(crew[i].pid, &status, 0) < 0 || status != 0;
    }
    if (failed)
        die("A task of -T failed.\n  If it gave no reason, it was killed: try fewer tasks.");
}

size_t crew_run_files(const struct command *command, size_t tasks, const struct names *paths,
                      const struct runner_job *job) {
    tasks = MIN(tasks, (paths->count + STRETCH - 1) / STRETCH);
    if (tasks < 2)
        return 0;
    struct task crew[CREW_LIMIT];
    /* The tasks show the progress, since their results come a whole stretch at a time. */
    struct progress *shared = xcalloc_shared(1, sizeof *shared);
    if (job->progress)
        *shared = *job->progress;
    signal(SIGCHLD, SIG_DFL); /* If it was ignored, no status would be kept. */
    for (size_t i = 0; i < tasks; i++)
        start(crew, i, tasks, command, paths, shared);
    uint32_t *hits = xcalloc(SP_COUNTER_LIMIT, sizeof *hits);
    struct exec_result result;
    size_t done = 0;
    while (done < paths->count &&
           read_result(crew[done / STRETCH % tasks].results, hits, &result)) {
        job->on_result(job->context, done - done % STRETCH + result.index, &result);
        done++;
    }
    free(hits);
    dismiss(crew, tasks);
    free_shared(shared, 1, sizeof *shared);
    if (job->progress)
        job->progress->done += done;
    return done;
}
