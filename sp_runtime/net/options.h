/* options.h: setsockopt() and getsockopt(). All are accepted, and the few that show are kept. */
#ifndef SP_RUNTIME_NET_OPTIONS_H
#define SP_RUNTIME_NET_OPTIONS_H

#include "sp_runtime/net/objects.h"

long sp_option_set(struct sp_object *socket, const struct sp_call *call);
long sp_option_get(const struct sp_object *socket, const struct sp_call *call);

#endif
