/* reproduce.h: the shell command that shows a finding again. */
#ifndef SP_REPORT_TRIAGE_REPRODUCE_H
#define SP_REPORT_TRIAGE_REPRODUCE_H

#include "sp_engine/exec/exec.h"

/* A crash that comes one time in twenty escapes so many tries once in 28,000 times. */
#define FLAKY_TRIES 200

struct reproduction {
    const char *path; /* Of an input, or a sequence of them. */
    bool is_sequence;
    bool recoverable; /* UBSan must be told to stop at it. */
    bool flaky;
    bool silent;      /* The target just exits, so only our tools can tell. */
    uint32_t hang_ms; /* 0 unless it is a hang. */
};

/* It runs the target directly where that is enough, and otherwise through afl-sp-replay, with the
 * user's options for the sanitizers. The caller frees the command. */
char *reproduce_command(const struct exec_config *target, const struct reproduction *how);

#endif
