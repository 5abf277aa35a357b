/* journal.h: takes back what a session does to files, so that the next finds them as start-up left
 * them. It is kept in shared memory: the process that made a change may have crashed by the time
 * that another undoes it. */
#ifndef SP_RUNTIME_NET_JOURNAL_H
#define SP_RUNTIME_NET_JOURNAL_H

#include "sp_runtime/net/serve.h"

/* Call as start-up ends. */
void sp_journal_open(void);

/* A file that is only ever written. It is not put back; writes to it are dropped instead, unless
 * the user has asked for real files. */
void sp_journal_note_log(const struct stat *file);

/* Call just before any call of a session's goes to the kernel, and after it. The first returns
 * false if it has answered the call itself, as it does when there is no room to note the change. */
bool sp_journal_before(struct sp_call *call);
void sp_journal_after(const struct sp_call *call);

/* Call before the root is changed to this path. */
void sp_journal_note_root(const char *path);

/* Call the second with start-up's root in force. */
bool sp_journal_is_empty(void);
void sp_journal_undo(void);

#endif
