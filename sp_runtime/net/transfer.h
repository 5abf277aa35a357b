/* transfer.h: reading from objects and writing to them, by any call. */
#ifndef SP_RUNTIME_NET_TRANSFER_H
#define SP_RUNTIME_NET_TRANSFER_H

#include "sp_runtime/net/objects.h"

/* Whether a write would not have to wait. */
bool sp_transfer_has_room(const struct sp_object *object);

long sp_transfer_serve(struct sp_call *call);

#endif
