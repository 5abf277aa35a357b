/* hooking.h: sets a target up to explain its crash: with the library of hook.h, sanitizers that
 * print what report.h reads, and a file in memory for what they print. */
#ifndef SP_REPORT_TRIAGE_HOOKING_H
#define SP_REPORT_TRIAGE_HOOKING_H

#include "sp_engine/exec/exec.h"
#include "sp_report/triage/report.h"

/* Other processes reach it by its path. */
struct memory_file {
    int fd;
    char path[48];
};

struct hooking {
    struct memory_file hook, errors;
};

/* Makes both files, and names them in `config`, which then borrows from `hooking`. The caller must
 * still put HOOK_FILE_VARIABLE in the target's environment. */
void hooking_open(struct hooking *hooking, struct exec_config *config);
void hooking_close(struct hooking *hooking);

/* Drops all but the end of the errors, so that a target which prints without end fills no memory.
 */
void hooking_trim(const struct hooking *hooking);

void hooking_read(const struct hooking *hooking, struct report *report);

#endif
