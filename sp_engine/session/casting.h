/* casting.h: gives the connections of a capture their parts in sessions, which have only a few
 * clients and should be short. Pure. For capture.c. */
#ifndef SP_ENGINE_SESSION_CASTING_H
#define SP_ENGINE_SESSION_CASTING_H

#include "sp_engine/session/import.h"
#include "sp_engine/session/traffic.h"

/* Adds the sessions. Returns false if something had to be left out. */
bool casting_make(const struct utterances *utterances, const struct import_request *request,
                  struct sessions *sessions);

#endif
