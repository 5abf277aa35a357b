/* session.h: a tool's use of its target: a private input file with the right suffix, an orderly
 * stop on a signal, and inputs run in batches. One session to a process. */
#ifndef SP_ENGINE_TOOL_SESSION_H
#define SP_ENGINE_TOOL_SESSION_H

#include "sp_base/files.h"
#include "sp_engine/tool/command.h"
#include "sp_engine/tool/progress.h"

#include <stdio.h>

/* Files are cut at this size, as afl-fuzz cuts its seeds, unless the config has another. */
#define SESSION_FILE_LIMIT (1U << 20)

/* For a tool that starts the target by itself: completes `config` with an input file and the stop
 * on a signal. The file has the suffix that `command` and `input` call for. */
void session_prepare(struct exec_config *config, const struct command *command, const char *input);

/* True after SIGINT, SIGTERM or SIGHUP. */
bool session_interrupted(void);

/* What follows the last dot of a file's name, if that looks like the mark of a format; else "". */
const char *session_suffix_in(const char *path);

struct session;

/* Borrows the command, and starts the target as for the file `input`, which may be "".
 * Never returns NULL. */
struct session *session_open(const struct command *command, const char *input);
void session_close(struct session *session);

/* "@@" is part of the target's arguments, so a file with another suffix needs a new start. The
 * executor is therefore borrowed only until more files are run. */
struct executor *session_executor(const struct session *session);
const char *session_suffix(const struct session *session); /* Of the first start. */

/* Has `prepare` called now and after each such start, to set a plan. NULL ends that. */
void session_on_start(struct session *session, void (*prepare)(void *context, struct executor *ex),
                      void *context);

/* Over all starts. Code that was loaded on the way is numbered anew in each, above the last. */
uint32_t session_edge_count(const struct session *session);
bool session_loaded_code(const struct session *session);

/* `number` is the input's index. */
typedef void session_callback(void *context, size_t number, const struct exec_result *result);

struct session_job {
    unsigned flags; /* exec_run()'s. */
    session_callback *on_result;
    void *context;
    struct progress *progress; /* May be NULL. */
};

/* Files run in order among those of one suffix. One that cannot be read ends the program. So does
 * a signal: a result that lacked some inputs would mislead. */
void session_run_files(struct session *session, const struct names *paths,
                       const struct session_job *job);
/* The same for inputs that have no name, and so get the suffix of the first start. Those above the
 * limit on files are left out. */
void session_run_inputs(struct session *session, const struct bytes *inputs, size_t count,
                        const struct session_job *job);

/* Opens an output file, which may be a device or "-" for stdout; then checks
 * that all of it was written. A failure ends the program. */
FILE *session_create(const char *path);
void session_finish(FILE *file, const char *path);

#endif
