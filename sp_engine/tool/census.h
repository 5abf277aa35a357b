/* census.h: notices that a tool's runs showed nothing of their inputs, as when the command lacks
 * its "@@", so that the tool does not report success. */
#ifndef SP_ENGINE_TOOL_CENSUS_H
#define SP_ENGINE_TOOL_CENSUS_H

#include "sp_engine/tool/runner.h"

#define CENSUS_UNREAD_CURE                                                                         \
    "Check the target's command: it may need @@ or -f, or a --suffix on the file's name. A "       \
    "server needs --net."

/* Starts as zeros. */
struct census {
    size_t runs, timeouts, crashes;
    uint64_t path; /* A hash of the first run that ended normally. */
    bool paths_differ;
};

void census_add(struct census *census, const struct exec_result *result);

/* For a tool that would discard inputs: ends the program if several of them all did just what an
 * empty one does. */
void census_require_read(const struct census *census, struct runner *runner);

/* Ends the program if every run timed out. Unless `quiet`, notes if they all took one path. */
void census_judge(const struct census *census, bool quiet);

#endif
