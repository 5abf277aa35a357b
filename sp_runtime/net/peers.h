/* peers.h: the far ends of the session's connections, and the transcript of what passes over them.
 * All that the server sends out of itself ends here. */
#ifndef SP_RUNTIME_NET_PEERS_H
#define SP_RUNTIME_NET_PEERS_H

#include "sp_runtime/net/objects.h"

void sp_peers_open(void);

/* What the server does. */

/* It listens, or has bound a socket for datagrams. */
void sp_peers_note_listener(struct sp_object *object);

/* It connects, or sends a datagram, to an address that is not its own. Returns the connection that
 * this is, SP_INSIDE if nobody will hear, or a negated errno. */
long sp_peers_route(struct sp_object *object, const struct sp_address *to);

/* It reads, writes or waits. */
void sp_peers_note_use(struct sp_object *object);

/* Whether this process has accepted a connection, and done no more with it. */
bool sp_peers_have_unused(void);

/* A client takes only so much between two events. `data` may be NULL, after the first bytes. */
bool sp_peers_have_room(const struct sp_object *object);
void sp_peers_hear(struct sp_object *object, uint32_t connection, const void *data, size_t size);

/* What the director does. */

/* Call before each run. */
void sp_peers_begin(void);

/* The object at which a connection's next event arrives, which is a listener if it is not open.
 * NULL if nobody would get it. */
struct sp_object *sp_peer_door(uint32_t connection);

/* `door` is what that has just returned. The last accepts NULL. */
void sp_peer_connect(uint32_t connection, struct sp_object *door);
void sp_peer_send(const uint8_t *session, const struct sp_event *message, struct sp_object *door);
void sp_peer_close(uint32_t connection, struct sp_object *door);

void sp_peers_pause(uint32_t seconds);

/* Call before each event, with its end in the session. */
void sp_peers_turn_to(uint32_t place);

/* Whether the program has connected to the endpoint, instead of listening there. */
bool sp_peers_are_servers(void);

#endif
