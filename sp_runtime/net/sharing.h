/* sharing.h: what start-up has made that neither a fork, a rewind nor the journal would put back:
 * memory that is mapped as shared, and files that have no name. A copy of each is kept. */
#ifndef SP_RUNTIME_NET_SHARING_H
#define SP_RUNTIME_NET_SHARING_H

#include "sp_runtime/net/serve.h"

/* Call after each call of start-up's that has gone to the kernel. */
void sp_sharing_note(const struct sp_call *call);

/* Call with each open file that has no name as start-up ends, and before a session writes to any.
 */
void sp_sharing_note_file(int fd, const struct stat *file);
void sp_sharing_note_write(const struct stat *file);

/* Call as start-up ends, and before each run. */
void sp_sharing_mark(void);
void sp_sharing_undo(void);

/* Whether any memory is still shared, or one of the files has been written. */
bool sp_sharing_is_used(void);

#endif
