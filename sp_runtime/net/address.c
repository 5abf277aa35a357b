#include "sp_runtime/net/address.h"

#define PATH_START offsetof(struct sockaddr_un, sun_path)

static size_t length_of(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return length;
}

void sp_address_blank(struct sp_address *address, sa_family_t family) {
    sp_zero(address, sizeof *address);
    address->family = family;
    address->size = family == AF_INET    ? sizeof address->v4
                    : family == AF_INET6 ? sizeof address->v6
                                         : sizeof family;
}

bool sp_address_read(struct sp_address *address, const void *from, size_t size) {
    if (size < sizeof address->family)
        return false;
    sp_address_blank(address, *(const sa_family_t *)from);
    size_t least = address->size - (address->family == AF_INET6 ? sizeof(uint32_t) : 0);
    if (address->family == AF_UNIX)
        address->size = sp_least(size, sizeof address->local);
    sp_copy(&address->family, from, sp_least(size, address->size));
    if (address->family == AF_UNIX && address->local.sun_path[0])
        address->size =
            PATH_START + 1 + length_of(address->local.sun_path, SP_SOCKET_PATH_SIZE - 1);
    return size >= least;
}

void sp_address_write(const struct sp_address *address, void *to, socklen_t *size) {
    if (!to || !size)
        return;
    sp_copy(to, &address->family, sp_least(*size, address->size));
    *size = address->size;
}

bool sp_address_is_inet(const struct sp_address *address) {
    return address->family == AF_INET || address->family == AF_INET6;
}

/* Both families have it in the same place. */
uint16_t sp_address_port(const struct sp_address *address) {
    return sp_address_is_inet(address) ? __builtin_bswap16(address->v4.sin_port) : 0;
}

void sp_address_set_port(struct sp_address *address, uint16_t port) {
    address->v4.sin_port = __builtin_bswap16(port);
}

void sp_address_settle(struct sp_address *address) {
    uint32_t *words = address->v6.sin6_addr.s6_addr32;
    if (address->family == AF_INET && !address->v4.sin_addr.s_addr)
        address->v4.sin_addr.s_addr = __builtin_bswap32(INADDR_LOOPBACK);
    else if (address->family == AF_INET6 && !(words[0] | words[1] | words[2] | words[3]))
        words[3] = __builtin_bswap32(1);
}

bool sp_address_reaches(const struct sp_address *to, const struct sp_address *bound) {
    if (to->family != bound->family || sp_address_port(to) != sp_address_port(bound))
        return false;
    struct sp_address settled = *bound;
    sp_address_settle(&settled);
    if (to->family == AF_INET)
        return sp_address_port(to) && to->v4.sin_addr.s_addr == settled.v4.sin_addr.s_addr;
    if (to->family == AF_INET6)
        return sp_address_port(to) &&
               sp_same_bytes(&to->v6.sin6_addr, &settled.v6.sin6_addr, sizeof(struct in6_addr));
    return to->family == AF_UNIX && to->size > PATH_START && to->size == bound->size &&
           sp_same_bytes(&to->local, &bound->local, to->size);
}

void sp_address_name(const struct sp_address *address, bool is_stream, struct sp_endpoint *name) {
    sp_zero(name, sizeof *name);
    name->port = sp_address_port(address);
    if (name->port) {
        name->transport = is_stream ? SP_TCP : SP_UDP;
    } else if (address->family == AF_UNIX && address->size > PATH_START) {
        name->transport = SP_UNIX;
        sp_copy(name->path, address->local.sun_path,
                sp_least(address->size - PATH_START, sizeof name->path - 1));
        if (!name->path[0])
            name->path[0] = '@';
    }
}

/* The user and the server may each start from another folder. */
static bool ends_with_path(const char *whole, const char *end) {
    while (end[0] == '.' && end[1] == '/')
        end += 2;
    for (const char *at = whole; *at; at++)
        if ((at == whole || at[-1] == '/') && sp_same_text(at, end))
            return true;
    return false;
}

bool sp_address_is_endpoint(const struct sp_address *address, bool is_stream,
                            const struct sp_endpoint *endpoint) {
    if (endpoint->transport != SP_UNIX)
        return endpoint->transport == (is_stream ? SP_TCP : SP_UDP) &&
               endpoint->port == sp_address_port(address);
    struct sp_endpoint name;
    sp_address_name(address, is_stream, &name);
    return name.transport == SP_UNIX &&
           (ends_with_path(name.path, endpoint->path) || ends_with_path(endpoint->path, name.path));
}
