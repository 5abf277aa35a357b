/* settings.h: limits, sandboxes and the like, which a server sets for itself. They would fall on
 * the runtime too, and could not be undone, so it is only told that they are set. */
#ifndef SP_RUNTIME_NET_SETTINGS_H
#define SP_RUNTIME_NET_SETTINGS_H

#include "sp_runtime/net/serve.h"

long sp_settings_serve(struct sp_call *call);

#endif
