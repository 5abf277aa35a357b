/* address.h: socket addresses. Pure. */
#ifndef SP_RUNTIME_NET_ADDRESS_H
#define SP_RUNTIME_NET_ADDRESS_H

#include "sp_runtime/net/serve.h"

#include <netinet/in.h>
#include <sys/un.h>

struct sp_address {
    socklen_t size; /* 0 for none. */
    union {
        sa_family_t family;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
};

/* From and to the server's memory, as the kernel does it. The first returns false if the size does
 * not fit the family. The second accepts NULL. */
bool sp_address_read(struct sp_address *address, const void *from, size_t size);
void sp_address_write(const struct sp_address *address, void *to, socklen_t *size);

/* Stands for any address of the family, with no port. */
void sp_address_blank(struct sp_address *address, sa_family_t family);

bool sp_address_is_inet(const struct sp_address *address);
uint16_t sp_address_port(const struct sp_address *address);
void sp_address_set_port(struct sp_address *address, uint16_t port);

/* If it stands for any address, it becomes the loopback's. */
void sp_address_settle(struct sp_address *address);

/* Whether what is sent to the first would come to a socket that is bound to the second. */
bool sp_address_reaches(const struct sp_address *to, const struct sp_address *bound);

/* Fills in the endpoint that would name it. */
void sp_address_name(const struct sp_address *address, bool is_stream, struct sp_endpoint *name);
bool sp_address_is_endpoint(const struct sp_address *address, bool is_stream,
                            const struct sp_endpoint *endpoint);

#endif
