/* endpoint.h: the socket at which a target takes its input under --net. */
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

#endif
