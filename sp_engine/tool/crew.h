/* crew.h: runs files on several copies of the target at once, each in a process of its own. */
#ifndef SP_ENGINE_TOOL_CREW_H
#define SP_ENGINE_TOOL_CREW_H

#include "sp_engine/tool/session.h"

#define CREW_LIMIT 256

/* Call before this process opens a session. Results come in the files' order, with only their
 * outcome, rejection and hits. Returns how many files it covered; the caller runs the rest.
 * It stops where the target loads instrumented code, since each copy would number that in its
 * own way. A task that fails ends the program. */
size_t crew_run_files(const struct exec_config *config, size_t tasks, const struct names *paths,
                      session_callback *on_result, void *context);

#endif
