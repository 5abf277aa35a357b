/* run.h: the two ends of one run under a native host. Whichever process is at
 * hand calls them: the one that runs the input, or the fork server. */
#ifndef SP_RUNTIME_RUN_H
#define SP_RUNTIME_RUN_H

#include "sp_runtime/runtime.h"

/* From the kernel, since harnesses often replace the clock to be repeatable. So time few runs. */
uint64_t sp_now_ns(void);

/* Begins a run of the input at the cursor. A run under way begins again. */
void sp_run_begin(void);

/* The input has returned, but its run lasts until the process has exited. What happens on the way
 * adds no edges, and may take longer than the timeout. */
void sp_run_extend_to_exit(void);

/* Judges the run, records it if it is worth a look, clears the maps and moves the
 * cursor on. Returns false if it was a crash or a timeout. */
bool sp_run_finish(enum sp_ending ending, int status);

/* Ends the run with a record of this mutant instead of what the run did. */
void sp_run_finish_mutant(const uint8_t *mutant, uint32_t size);

/* Ends the run, if there is one, as if it had never begun. */
void sp_run_cancel(void);

/* Whether the target has left alone the words that steer a run. */
static inline bool sp_run_is_intact(void) {
    const struct sp_shared *shared = sp_rt.shared;
    return shared->work.progress.magic == SP_WORK_MAGIC &&
           shared->work.progress.cursor.next_input <= shared->control.command.end;
}

#endif
