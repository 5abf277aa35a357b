/* session.h: a tool's use of its target: a private input file, an orderly stop
 * on a signal, and files run in batches. One session to a process. */
#ifndef SP_ENGINE_TOOL_SESSION_H
#define SP_ENGINE_TOOL_SESSION_H

#include "sp_base/files.h"
#include "sp_engine/exec/exec.h"

#include <stdio.h>

/* Files are cut at this size, as afl-fuzz cuts its seeds. */
#define SESSION_FILE_LIMIT (1U << 20)

/* Completes `config` with the input file and the stop on a signal. */
void session_prepare(struct exec_config *config);

/* Does that and starts the target. Never returns NULL. */
struct executor *session_open(struct exec_config *config);

/* True after SIGINT, SIGTERM or SIGHUP. */
bool session_interrupted(void);

/* The regular, non-empty files in and below `dir`, shortest first. */
struct names session_find_inputs(const char *dir);

/* `number` is the one that the input was added with. */
typedef void session_callback(void *context, size_t number, const struct exec_result *result);

/* Set the first four. A signal ends the program: a result that lacked some inputs
 * would mislead. */
struct session_batch {
    struct executor *ex;
    unsigned flags; /* exec_run()'s. */
    session_callback *on_result;
    void *context;
    size_t numbers[EXEC_BATCH_LIMIT], count;
};

/* The input has run once session_flush() returns, or perhaps earlier. */
void session_add(struct session_batch *batch, size_t number, struct bytes input);
void session_flush(struct session_batch *batch);

/* Runs the files in order, numbered by their index. One that cannot be read ends
 * the program. */
void session_run_files(struct executor *ex, const struct names *paths, unsigned flags,
                       session_callback *on_result, void *context);

/* Opens an output file, which may be a device or "-" for stdout; then checks
 * that all of it was written. A failure ends the program. */
FILE *session_create(const char *path);
void session_finish(FILE *file, const char *path);

/* For each input, a path in `dir` with the same last part. Where several share
 * one, all but the first get a suffix. */
struct names session_output_paths(const char *dir, const struct names *inputs);

#endif
