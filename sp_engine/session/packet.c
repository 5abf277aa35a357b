#include "sp_engine/session/packet.h"

#include "sp_base/alloc.h"

#include <net/ethernet.h>
#include <netinet/in.h>
#include <netinet/ip.h>
#include <pcap/dlt.h>

#ifndef DLT_LINUX_SLL2 /* Named since libpcap 1.10. */
#define DLT_LINUX_SLL2 276
#endif
#define ETHERTYPE_OUTER_VLAN 0x88a8
#define VLAN_TAG 4
#define IPV4_HEADER 20
#define IPV6_HEADER 40
#define TCP_HEADER 20
#define UDP_HEADER 8
#define NO_TYPE (-1)

/* Where a frame has no EtherType, the version at the start of the IP header tells enough. */
static const struct link_form {
    int link, header, type_at;
} links[] = {
    {DLT_EN10MB, 14, 12},   {DLT_LINUX_SLL, 16, 14}, {DLT_LINUX_SLL2, 20, 0},
    {DLT_NULL, 4, NO_TYPE}, {DLT_LOOP, 4, NO_TYPE},  {DLT_RAW, 0, NO_TYPE},
    {DLT_IPV4, 0, NO_TYPE}, {DLT_IPV6, 0, NO_TYPE},
};

static const struct link_form *form_of(int link) {
    for (size_t i = 0; i < ARRAY_LEN(links); i++)
        if (links[i].link == link)
            return &links[i];
    return NULL;
}

bool packet_link_is_known(int link) {
    return form_of(link);
}

static uint16_t read16(const uint8_t *at) {
    return (uint16_t)(at[0] << 8 | at[1]);
}

static bool skip(struct bytes *rest, size_t size) {
    if (size > rest->size)
        return false;
    *rest = (struct bytes){rest->data + size, rest->size - size};
    return true;
}

static bool skip_link(const struct link_form *form, struct bytes *rest) {
    const uint8_t *header = rest->data;
    if (!form || !skip(rest, (size_t)form->header))
        return false;
    uint16_t type = form->type_at == NO_TYPE ? ETHERTYPE_IP : read16(header + form->type_at);
    while ((type == ETHERTYPE_VLAN || type == ETHERTYPE_OUTER_VLAN) && skip(rest, VLAN_TAG))
        type = read16(rest->data - 2);
    return type == ETHERTYPE_IP || type == ETHERTYPE_IPV6;
}

/* Drops a short frame's padding. The length is 0 if a network card was left to fill it in. */
static void fit(struct bytes *rest, size_t length, struct packet *packet) {
    packet->is_cut |= length > rest->size;
    rest->size = length ? MIN(rest->size, length) : rest->size;
}

/* Both return the protocol of what follows, or -1. */
static int skip_ipv4(struct bytes *rest, struct packet *packet) {
    const uint8_t *header = rest->data;
    size_t size = (size_t)(header[0] & 15) * 4;
    if (rest->size < IPV4_HEADER || size < IPV4_HEADER || read16(header + 6) & IP_OFFMASK)
        return -1;
    packet->is_fragment = read16(header + 6) & IP_MF;
    memcpy(packet->from.address, header + 12, 4);
    memcpy(packet->to.address, header + 16, 4);
    fit(rest, read16(header + 2), packet);
    return skip(rest, size) ? header[9] : -1;
}

static int skip_ipv6(struct bytes *rest, struct packet *packet) {
    const uint8_t *header = rest->data;
    if (!skip(rest, IPV6_HEADER))
        return -1;
    memcpy(packet->from.address, header + 8, ADDRESS_SIZE);
    memcpy(packet->to.address, header + 24, ADDRESS_SIZE);
    fit(rest, read16(header + 4), packet);
    int next = header[6];
    while (next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS ||
           next == IPPROTO_FRAGMENT) {
        header = rest->data;
        if (!skip(rest, 8) || !skip(rest, next == IPPROTO_FRAGMENT ? 0 : (size_t)header[1] * 8) ||
            (next == IPPROTO_FRAGMENT && read16(header + 2) >> 3))
            return -1;
        packet->is_fragment |= next == IPPROTO_FRAGMENT && header[3] & 1;
        next = header[0];
    }
    return next;
}

bool packet_decode(int link, struct bytes frame, struct packet *packet) {
    *packet = (struct packet){0};
    if (!skip_link(form_of(link), &frame) || !frame.size)
        return false;
    int version = frame.data[0] >> 4;
    int protocol = version == 4   ? skip_ipv4(&frame, packet)
                   : version == 6 ? skip_ipv6(&frame, packet)
                                  : -1;
    const uint8_t *header = frame.data;
    if (protocol == IPPROTO_TCP && frame.size >= TCP_HEADER && header[12] >> 4 >= TCP_HEADER / 4) {
        packet->transport = SP_TCP;
        packet->sequence = (uint32_t)read16(header + 4) << 16 | read16(header + 6);
        packet->flags = header[13];
        skip(&frame, MIN((size_t)(header[12] >> 4) * 4, frame.size));
    } else if (protocol == IPPROTO_UDP && skip(&frame, UDP_HEADER)) {
        packet->transport = SP_UDP;
    } else {
        return false;
    }
    packet->from.port = read16(header);
    packet->to.port = read16(header + 2);
    packet->payload = frame;
    return true;
}
