/* sockets.h: making, naming and connecting sockets and pipes, and their options. */
#ifndef SP_RUNTIME_NET_SOCKETS_H
#define SP_RUNTIME_NET_SOCKETS_H

#include "sp_runtime/net/objects.h"

void sp_sockets_open(void);

/* The server's own socket of this kind at an address, or NULL. */
struct sp_object *sp_socket_find(const struct sp_address *address, enum sp_kind kind);

/* Gives it a port, if it has none. */
void sp_socket_bind_unasked(struct sp_object *object);

/* Returns the server's end of a new connection, which waits to be accepted; or NULL. */
struct sp_object *sp_socket_call(struct sp_object *listener, const struct sp_address *from);

long sp_sockets_serve(struct sp_call *call);

#endif
