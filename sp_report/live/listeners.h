/* listeners.h: the sockets of our network namespace at which something waits for clients. */
#ifndef SP_REPORT_LIVE_LISTENERS_H
#define SP_REPORT_LIVE_LISTENERS_H

#include "sp_abi/endpoint.h"

#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/un.h>

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
        struct sockaddr_un local;
    };
    socklen_t size;
};

/* Where a client of the endpoint goes: to loopback in that family, or to its path. */
struct address address_of(const struct sp_endpoint *endpoint, sa_family_t family);

/* Whether it is of loopback, or a Unix socket's. */
bool address_is_local(const struct address *address);

struct listener {
    struct sp_endpoint endpoint;
    struct address address; /* That of loopback, if it listens at every one. */
    int type;               /* As for socket(). */
    unsigned long inode;
};

/* The caller frees the items. */
struct listeners {
    struct listener *items;
    size_t count, capacity;
};

/* Those of IPv4 come before those of IPv6. */
struct listeners listeners_find(void);

/* Reads one row of the kernel's table for that transport. False if it is no listener's. */
bool listener_parse(const char *row, enum sp_transport transport, struct listener *listener);

/* Two paths may name one socket. */
bool listener_is_at(const struct listener *listener, const struct sp_endpoint *endpoint);

#endif
