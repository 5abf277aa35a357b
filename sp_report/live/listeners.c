#include "sp_report/live/listeners.h"

#include "sp_base/alloc.h"

#include <netinet/tcp.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>

#define ACCEPTS_CONNECTIONS 0x10000
#define DIGITS_PER_WORD 8

struct address address_of(const struct sp_endpoint *endpoint, sa_family_t family) {
    struct address address = {0};
    if (endpoint->transport == SP_UNIX) {
        size_t length = strnlen(endpoint->path, sizeof address.local.sun_path - 1);
        bool is_abstract = *endpoint->path == '@';
        address.local.sun_family = AF_UNIX;
        memcpy(address.local.sun_path + is_abstract, endpoint->path + is_abstract,
               length - is_abstract);
        address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length + !is_abstract);
    } else if (family == AF_INET6) {
        address.six = (struct sockaddr_in6){AF_INET6, htons(endpoint->port),
                                            .sin6_addr = IN6ADDR_LOOPBACK_INIT};
        address.size = sizeof address.six;
    } else {
        address.four = (struct sockaddr_in){AF_INET, htons(endpoint->port),
                                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
        address.size = sizeof address.four;
    }
    return address;
}

bool address_is_local(const struct address *address) {
    const struct in6_addr *six = &address->six.sin6_addr;
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(six) ||
               (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == IN_LOOPBACKNET);
    return address->any.sa_family != AF_INET ||
           ntohl(address->four.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* The start of the row's field with this number, or its end. */
static const char *field(const char *row, int number) {
    row += strspn(row, " ");
    while (number--) {
        row += strcspn(row, " ");
        row += strspn(row, " ");
    }
    return row;
}

static unsigned long hex_field(const char *row, int number) {
    return strtoul(field(row, number), NULL, 16);
}

static bool parse_unix(const char *row, struct listener *listener) {
    const char *path = field(row, 7);
    size_t length = strcspn(path, "\n");
    listener->type = (int)hex_field(row, 4);
    listener->inode = strtoul(field(row, 6), NULL, 10);
    if (!length || length >= sizeof listener->endpoint.path)
        return false;
    memcpy(listener->endpoint.path, path, length);
    listener->address = address_of(&listener->endpoint, AF_UNIX);
    return listener->type == SOCK_DGRAM || hex_field(row, 3) & ACCEPTS_CONNECTIONS;
}

bool listener_parse(const char *row, enum sp_transport transport, struct listener *listener) {
    *listener = (struct listener){.endpoint.transport = transport};
    if (transport == SP_UNIX)
        return parse_unix(row, listener);
    /* An address is printed as 32-bit words, in the machine's own order. */
    const char *local = field(row, 1);
    size_t digits = strspn(local, "0123456789ABCDEF");
    uint32_t words[4] = {0}, any = 0;
    bool is_six = digits == DIGITS_PER_WORD * ARRAY_LEN(words);
    if ((!is_six && digits != DIGITS_PER_WORD) || local[digits] != ':')
        return false;
    for (size_t i = 0; i < digits / DIGITS_PER_WORD; i++) {
        char word[DIGITS_PER_WORD + 1] = "";
        memcpy(word, local + i * DIGITS_PER_WORD, DIGITS_PER_WORD);
        any |= words[i] = (uint32_t)strtoul(word, NULL, 16);
    }
    listener->endpoint.port = (uint16_t)strtoul(local + digits + 1, NULL, 16);
    listener->address = address_of(&listener->endpoint, is_six ? AF_INET6 : AF_INET);
    if (any && is_six)
        memcpy(&listener->address.six.sin6_addr, words, sizeof words);
    else if (any)
        listener->address.four.sin_addr.s_addr = words[0];
    listener->type = transport == SP_TCP ? SOCK_STREAM : SOCK_DGRAM;
    listener->inode = strtoul(field(row, 9), NULL, 10);
    return hex_field(row, 3) == (transport == SP_TCP ? TCP_LISTEN : TCP_CLOSE);
}

struct listeners listeners_find(void) {
    static const struct {
        const char *path;
        enum sp_transport transport;
    } tables[] = {{"/proc/self/net/tcp", SP_TCP},
                  {"/proc/self/net/udp", SP_UDP},
                  {"/proc/self/net/tcp6", SP_TCP},
                  {"/proc/self/net/udp6", SP_UDP},
                  {"/proc/self/net/unix", SP_UNIX}};
    struct listeners all = {0};
    for (size_t i = 0; i < ARRAY_LEN(tables); i++) {
        FILE *table = fopen(tables[i].path, "re");
        for (char row[512]; table && fgets(row, sizeof row, table);) {
            all.items = grow(all.items, &all.capacity, all.count + 1, sizeof *all.items);
            all.count += listener_parse(row, tables[i].transport, &all.items[all.count]);
        }
        if (table)
            fclose(table);
    }
    return all;
}

bool listener_is_at(const struct listener *listener, const struct sp_endpoint *endpoint) {
    const struct sp_endpoint *own = &listener->endpoint;
    struct stat a, b;
    if (own->transport != SP_UNIX || endpoint->transport != SP_UNIX)
        return own->transport == endpoint->transport && own->port == endpoint->port;
    return strcmp(own->path, endpoint->path) == 0 ||
           (stat(own->path, &a) == 0 && stat(endpoint->path, &b) == 0 && a.st_dev == b.st_dev &&
            a.st_ino == b.st_ino);
}
