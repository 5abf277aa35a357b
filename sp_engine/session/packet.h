/* packet.h: finds the TCP segment or UDP datagram in one frame of a capture. Pure. */
#ifndef SP_ENGINE_SESSION_PACKET_H
#define SP_ENGINE_SESSION_PACKET_H

#include "sp_abi/endpoint.h"
#include "sp_mutate/bytes.h"

#define ADDRESS_SIZE 16

struct packet {
    enum sp_transport transport;
    struct packet_end {
        uint8_t address[ADDRESS_SIZE]; /* One of IPv4 is followed by zeros. */
        uint16_t port;
    } from, to;
    uint32_t sequence;
    uint8_t flags;        /* TCP's, as <netinet/tcp.h> names them. */
    struct bytes payload; /* Borrowed from the frame. */
    bool is_cut;          /* The capture kept only a part of it. */
    bool is_fragment;     /* It is the first part of a longer IP packet. */
};

/* `link` is one of libpcap's DLT_ numbers. */
bool packet_link_is_known(int link);

/* False if the frame holds neither, or is too short to tell. */
bool packet_decode(int link, struct bytes frame, struct packet *packet);

#endif
