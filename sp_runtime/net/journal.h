/* journal.h: takes back what a session does to files, so that the next finds them as start-up left
 * them. It is kept in shared memory: the process that made a change may have crashed by the time
 * that another undoes it. All of this runs inside the gate, and so calls nothing in libc. */
#ifndef SP_RUNTIME_NET_JOURNAL_H
#define SP_RUNTIME_NET_JOURNAL_H

#include "sp_runtime/gate/call.h"

/* Call once as start-up ends, in the process that all sessions are forked from. `hide` takes over a
 * descriptor, and returns the number under which it then lives, unknown to the target. */
void sp_journal_open(int (*hide)(int fd));

/* Call during a session, just before any call of the target's goes to the kernel; and after it,
 * with its result. Both are quick for a call that changes no file. The first returns false if it
 * has answered the call itself, which then must not be made. */
bool sp_journal_before(struct sp_call *call);
void sp_journal_after(const struct sp_call *call);

/* Call before each session, with the user, root and working folder of start-up's end in force. It
 * makes no system call unless there is something to undo. */
void sp_journal_undo(void);

#endif
