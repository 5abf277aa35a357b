/* identity.h: the user and groups of a server that was started as root. It may give up its
 * privileges for good, as it sees it, and files are then opened as the new user. But to the kernel
 * the real user stays root, so that a rewind can take the change back. */
#ifndef SP_RUNTIME_NET_IDENTITY_H
#define SP_RUNTIME_NET_IDENTITY_H

#include "sp_runtime/net/serve.h"

void sp_identity_open(void);

/* Tells the kernel of any change. Some servers make many between two uses of a file. */
void sp_identity_apply(void);

/* Before another program is executed: makes the change one for good. */
void sp_identity_make_real(void);

/* Gives the kernel's privileges back until the next sp_identity_apply(). */
void sp_identity_empower(void);

/* Call as start-up ends. The last puts back, and applies, what was so then. */
void sp_identity_mark(void);
bool sp_identity_has_changed(void);
void sp_identity_undo(void);

/* Call as a run begins. Memory may be from the middle of another, while the kernel's user is not.
 */
void sp_identity_resume(void);

long sp_identity_serve(struct sp_call *call);

#endif
