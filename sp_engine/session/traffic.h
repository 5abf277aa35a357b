/* traffic.h: puts the packets of one port together again as what each end of each connection said,
 * once and in order. Pure. */
#ifndef SP_ENGINE_SESSION_TRAFFIC_H
#define SP_ENGINE_SESSION_TRAFFIC_H

#include "sp_engine/session/packet.h"

/* Later packets are left out. */
#define TRAFFIC_PACKET_LIMIT (1U << 20)

enum utterance_kind { UTTERED_OPEN, UTTERED_DATA, UTTERED_CLOSE };

/* Data is one datagram, or about what a program wrote to a stream at once. */
struct utterance {
    enum utterance_kind kind;
    uint32_t flow; /* The connection, or over UDP the client's port. They count from 0. */
    bool by_server;
    struct bytes data;
};

struct utterances {
    struct utterance *items;
    size_t count, flow_count;
    uint8_t *text; /* Holds the data. */
    size_t gaps;   /* Places where a stream lacks some bytes. */
};

struct traffic;

struct traffic *traffic_new(enum sp_transport transport, uint16_t port);

/* Copies what it needs. Returns false if the packet is of no connection to that port. */
bool traffic_add(struct traffic *traffic, const struct packet *packet);
bool traffic_is_full(const struct traffic *traffic);

/* Frees the traffic. Connections on which nothing was said are left out. */
struct utterances traffic_finish(struct traffic *traffic);
void utterances_free(struct utterances *utterances);

#endif
