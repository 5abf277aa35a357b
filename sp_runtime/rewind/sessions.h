/* sessions.h: rewinding for a server under --net. The simulated network owns the gate, and lives in
 * private memory with the server's threads, so it is put back with them. Snapshots are taken while
 * all threads wait. In a process that does not rewind, each of these does the obvious thing. */
#ifndef SP_RUNTIME_REWIND_SESSIONS_H
#define SP_RUNTIME_REWIND_SESSIONS_H

#include "sp_runtime/gate/gate.h"

bool sp_sessions_rewind(void);

/* In a new child of the fork server that rewinds: a stack for the gate that is not put back. Once
 * on that, call the second, which takes the snapshot. */
void *sp_sessions_take_stack(void);
void sp_sessions_begin(void);

/* Call with each frame as it comes through the gate, and with one that was put aside. */
void sp_sessions_note_frame(struct sp_frame *frame);
void sp_sessions_mend_frame(struct sp_frame *frame);

/* Has the kernel make the call, so that it can be undone if possible. */
void sp_sessions_call(struct sp_call *call);

/* The state depends on the session's first `reach` bytes alone, and the next event ends at `end`.
 * A later run may begin inside this call's caller, with memory as it is now. */
void sp_sessions_pass(uint32_t reach, uint32_t end, bool can_save);

/* Ends the run. Returns only in a process that rewinds, with the next one begun. The second begins
 * the same one again. */
void sp_sessions_finish(int exit_code);
void sp_sessions_retry(void);

/* Call in a child that the server has forked. */
void sp_sessions_leave(void);

#endif
