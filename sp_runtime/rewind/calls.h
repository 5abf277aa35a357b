/* calls.h: what to do with each system call. One that is not known to be harmless, or to be undone
 * by a rewind, is an obstacle.
 *
 * What a run does to the world outside its process is not undone, any more than after a fork. But
 * each run must do it again, so start-up ends at the first such call, as at the first use of the
 * input. */
#ifndef SP_RUNTIME_REWIND_CALLS_H
#define SP_RUNTIME_REWIND_CALLS_H

#include "sp_runtime/rewind/call.h"

void sp_calls_open(void);

/* Start-up is over. */
void sp_calls_mark(void);

/* `stack` is the target's, or 0. */
enum sp_verdict sp_calls_serve(struct sp_call *call, uintptr_t stack);

/* For the few settings that have no module of their own. */
bool sp_calls_have_changed_settings(void);
void sp_calls_undo(void);

#endif
