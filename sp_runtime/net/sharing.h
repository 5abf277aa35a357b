/* sharing.h: memory that start-up has mapped as shared, which neither a fork nor a rewind would put
 * back. */
#ifndef SP_RUNTIME_NET_SHARING_H
#define SP_RUNTIME_NET_SHARING_H

#include "sp_runtime/net/serve.h"

/* Call after each call of start-up's that has gone to the kernel. */
void sp_sharing_note(const struct sp_call *call);

/* Call as start-up ends, and before each run. */
void sp_sharing_mark(void);
void sp_sharing_undo(void);

/* Whether any is still shared. */
bool sp_sharing_is_used(void);

#endif
