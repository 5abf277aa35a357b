/* gauges.h: the files in /proc that tell a process how much memory and time it has used. They read
 * differently in a process that rewinds and in a fresh one, so sessions get the fork server's. */
#ifndef SP_RUNTIME_NET_GAUGES_H
#define SP_RUNTIME_NET_GAUGES_H

#include "sp_runtime/net/serve.h"

/* Call in the fork server, as start-up ends. */
void sp_gauges_mark(void);

/* Returns the path to open in place of this one, which is mostly itself. Valid until the next call.
 */
const char *sp_gauges_redirect(const char *path);

#endif
