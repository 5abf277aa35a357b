/* crew.h: runs files on several copies of the target at once, each in a process of its own. */
#ifndef SP_ENGINE_TOOL_CREW_H
#define SP_ENGINE_TOOL_CREW_H

#include "sp_engine/tool/runner.h"

#define CREW_LIMIT 256

/* Call before this process opens a runner. Results have only their outcome, rejection and
 * hits, whatever the job's flags. Returns how many of the first files it covered; the caller runs
 * the rest. It stops where the target loads instrumented code, since each copy would number that in
 * its own way. A task that fails ends the program. */
size_t crew_run_files(const struct command *command, size_t tasks, const struct names *paths,
                      const struct runner_job *job);

#endif
