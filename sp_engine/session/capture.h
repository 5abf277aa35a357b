/* capture.h: reads a file in pcap or pcapng, through libpcap. For import.c. */
#ifndef SP_ENGINE_SESSION_CAPTURE_H
#define SP_ENGINE_SESSION_CAPTURE_H

#include "sp_engine/session/import.h"

/* By its first bytes alone. */
bool capture_recognise(struct bytes file);

/* Adds sessions for what can be used of it, and remarks on the rest. */
void capture_import(struct bytes file, const struct import_request *request,
                    struct sessions *sessions);

#endif
