/* runner.h: a tool's use of its target: a private input file with the right suffix, an orderly
 * stop on a signal, and inputs run in batches. One runner to a process. */
#ifndef SP_ENGINE_TOOL_RUNNER_H
#define SP_ENGINE_TOOL_RUNNER_H

#include "sp_base/files.h"
#include "sp_engine/tool/command.h"
#include "sp_engine/tool/progress.h"

#include <stdio.h>

/* Files are cut at this size, as afl-fuzz cuts its seeds, unless the config has another. */
#define RUNNER_FILE_LIMIT (1U << 20)

/* For a tool that starts the target by itself: completes `config` with an input file and the stop
 * on a signal. The file has the suffix that `command` and `input` call for. */
void runner_prepare(struct exec_config *config, const struct command *command, const char *input);

/* Makes a temporary folder, which is removed at exit if it is empty. */
const char *runner_private_dir(void);

/* True after SIGINT, SIGTERM or SIGHUP. */
bool runner_interrupted(void);

/* What follows the last dot of a file's name, if that looks like the mark of a format; else "". */
const char *runner_suffix_in(const char *path);

struct runner;

/* Borrows the command, and starts the target as for the file `input`, which may be "".
 * Never returns NULL. */
struct runner *runner_open(const struct command *command, const char *input);
void runner_close(struct runner *runner);

/* "@@" is part of the target's arguments, so a file with another suffix needs a new start. The
 * executor is therefore borrowed only until more files are run. */
struct executor *runner_executor(const struct runner *runner);
const char *runner_suffix(const struct runner *runner); /* Of the first start. */

/* Has `prepare` called now and after each such start, to set a plan. NULL ends that. */
void runner_on_start(struct runner *runner, void (*prepare)(void *context, struct executor *ex),
                     void *context);

/* Over all starts. Code that was loaded on the way is numbered anew in each, above the last. */
uint32_t runner_edge_count(const struct runner *runner);
bool runner_loaded_code(const struct runner *runner);

/* `number` is the input's index. */
typedef void runner_callback(void *context, size_t number, const struct exec_result *result);

struct runner_job {
    unsigned flags; /* exec_run()'s. */
    runner_callback *on_result;
    void *context;
    struct progress *progress; /* May be NULL. */
};

/* Files run in order among those of one suffix. One that cannot be read ends the program. So does
 * a signal: a result that lacked some inputs would mislead. Under --net, one that gives no session
 * gets a note, and a result that is rejected and has no hits. */
void runner_run_files(struct runner *runner, const struct names *paths,
                      const struct runner_job *job);
/* The same for inputs that have no name, and so get the suffix of the first start. Those above the
 * limit on files are left out. */
void runner_run_inputs(struct runner *runner, const struct bytes *inputs, size_t count,
                       const struct runner_job *job);

/* Opens an output file, which may be a device or "-" for stdout; then checks
 * that all of it was written. A failure ends the program. */
FILE *runner_create(const char *path);
void runner_finish(FILE *file, const char *path);

#endif
