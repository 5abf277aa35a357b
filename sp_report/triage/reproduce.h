/* reproduce.h: the shell command that shows a crash again. */
#ifndef SP_REPORT_TRIAGE_REPRODUCE_H
#define SP_REPORT_TRIAGE_REPRODUCE_H

#include "sp_engine/exec/exec.h"

/* It runs the target directly where that is enough, and otherwise through
 * afl-sp-replay. `path` is an input, or a sequence of them. If the error is
 * `recoverable`, UBSan is told to stop at it. The caller frees the command. */
char *reproduce_command(const struct exec_config *target, const char *path, bool is_sequence,
                        bool recoverable);

#endif
