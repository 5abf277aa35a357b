/* wires.h: our ends of a session's connections, as real sockets, and the transcript of what passes
 * over them. Nothing here blocks for longer than it is told to, or sends beyond loopback. */
#ifndef SP_REPORT_LIVE_WIRES_H
#define SP_REPORT_LIVE_WIRES_H

#include "sp_abi/transcript.h"
#include "sp_mutate/bytes.h"
#include "sp_report/live/listeners.h"

struct wires;

struct wires *wires_new(void);
void wires_free(struct wires *wires);

/* Borrowed. New lines get the place that was last set. */
const struct sp_transcript *wires_transcript(const struct wires *wires);
void wires_set_place(struct wires *wires, uint32_t place);
void wires_forget(struct wires *wires); /* Empties it, for the next session. */
void wires_note_pause(struct wires *wires, uint32_t seconds);

/* For a target that is a client. Its connections take the lowest number that is free. Returns
 * false, with errno set, if the endpoint cannot be had. */
bool wires_listen(struct wires *wires, const struct sp_endpoint *endpoint);

/* Listens at an address that the target is about to call, unless somebody does. What comes there is
 * the side connection. */
void wires_expect_side(struct wires *wires, const struct address *address);

/* Returns false, with errno set, if the listener refuses. */
bool wires_connect(struct wires *wires, uint32_t connection, const struct listener *listener);

bool wires_is_open(const struct wires *wires, uint32_t connection);
/* The target has closed it, and we have not yet. */
bool wires_is_hung_up(const struct wires *wires, uint32_t connection);
bool wires_has_been_used(const struct wires *wires);
bool wires_has_socket(const struct wires *wires, unsigned long inode);

/* Enters a whole message in the transcript. wires_write() then returns how much of it has been
 * dealt with, which is all of it if the connection has failed. */
void wires_note_message(struct wires *wires, uint32_t connection, struct bytes message);
size_t wires_write(struct wires *wires, uint32_t connection, struct bytes rest);

/* What the target still says on it is heard, until the connection is opened again. */
void wires_close(struct wires *wires, uint32_t connection);

/* Waits up to `wait_ms` for the target to say or do something, and returns whether it did. */
bool wires_hear(struct wires *wires, int wait_ms);

#endif
