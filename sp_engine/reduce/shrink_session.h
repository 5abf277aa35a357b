/* shrink_session.h: shrink.h for the input of a server. Pure. */
#ifndef SP_ENGINE_REDUCE_SHRINK_SESSION_H
#define SP_ENGINE_REDUCE_SHRINK_SESSION_H

#include "sp_engine/reduce/shrink.h"

/* As shrink(), and with the same bound on work. Whole events go first, then echoes and the
 * bytes of each message. No candidate has a part of a mark or of an echo, or a mark that is new. */
size_t shrink_session(uint8_t *data, size_t size, size_t least_cut, shrink_test *test,
                      void *context);

#endif
