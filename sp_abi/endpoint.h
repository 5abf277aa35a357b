/* endpoint.h: the socket at which a target takes its input under --net, and what it tells of
 * its sockets. */
#ifndef SP_ABI_ENDPOINT_H
#define SP_ABI_ENDPOINT_H

#include <stdint.h>

#define SP_SOCKET_PATH_SIZE 108

enum sp_transport {
    SP_NO_NETWORK, /* The target reads a file. */
    SP_TCP,
    SP_UDP,
    SP_UNIX,
    SP_SURVEY, /* The network stands in, but only to learn which sockets the target uses. */
};

struct sp_endpoint {
    uint16_t transport, port;
    char path[SP_SOCKET_PATH_SIZE]; /* Ends in a 0. An abstract name begins with '@'. */
};

/* Why a target under --net never came to take sessions. */
enum sp_net_trouble {
    SP_NET_FINE,
    SP_NET_UNUSED, /* It waits for good, but not at the endpoint. */
    SP_NET_CPU,
    SP_NET_DISPATCH,
    SP_NET_THREADS, /* Some were started before the runtime was. */
};

#define SP_SIGHTING_LIMIT 16

/* What start-up under --net came to. */
struct sp_net_report {
    int32_t root; /* The process that began it. */
    uint8_t trouble;
    uint8_t is_client; /* It connects to the endpoint. */
    uint8_t daemonised;
    uint8_t clock_is_real;                              /* It could not be replaced. */
    uint8_t frozen_helpers;                             /* Other processes were alive at the end. */
    uint8_t has_read, forks_for_clients, runs_programs; /* Known only once sessions have run. */
    uint32_t sighting_count;
    struct sp_sighting {
        struct sp_endpoint endpoint;
        uint16_t connects; /* Or else it listens there. */
    } sightings[SP_SIGHTING_LIMIT];
};

#endif
