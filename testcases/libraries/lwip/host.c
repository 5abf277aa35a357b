/* Built without instrumentation, so that no fuzzer learns anything from it. */
#include "host.h"

#include <netinet/ip.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* The few declarations that we need, so that this file can be checked without the library.
 * The structs give only their first fields, as lwipopts.h lays them out. */
struct pbuf {
    struct pbuf *next;
    uint8_t *payload;
    uint16_t total_size;
};
struct netif {
    struct netif *next;
    uint32_t address, mask, gateway;
    int8_t (*input)(struct pbuf *packet, struct netif *card);
    int8_t (*output)(struct netif *card, struct pbuf *packet, const uint32_t *to);
    char rest[256];
};
enum { PBUF_RAW = 0, PBUF_RAM = 0x280 };
void lwip_init(void);
struct netif *netif_add(struct netif *card, const uint32_t *address, const uint32_t *mask,
                        const uint32_t *gateway, void *state, int8_t (*init)(struct netif *),
                        int8_t (*input)(struct pbuf *, struct netif *));
void netif_set_up(struct netif *card);
void netif_set_link_up(struct netif *card);
int8_t ip4_input(struct pbuf *packet, struct netif *card);
struct pbuf *pbuf_alloc(int layer, uint16_t size, int type);
uint8_t pbuf_free(struct pbuf *packet);

extern char __start_lwip_data[], __stop_lwip_data[], __start_lwip_bss[], __stop_lwip_bss[];

/* 192.0.2.1 and 192.0.2.2, which are reserved for examples. */
const uint32_t host_address = 0x010200c0, peer_address = 0x020200c0;

static struct netif only_card;
static char *saved_data, *saved_bss;
static jmp_buf failure;

static int8_t discard(struct netif *card, struct pbuf *packet, const uint32_t *to) {
    (void)card, (void)packet, (void)to;
    return 0;
}

static int8_t init_card(struct netif *card) {
    card->output = discard;
    return 0;
}

static char *copy_of(const char *start, const char *stop) {
    char *copy = malloc(stop - start);
    if (!copy)
        abort();
    return memcpy(copy, start, stop - start);
}

static void start(void) {
    const uint32_t mask = htonl(0xffffff00);
    lwip_init();
    netif_add(&only_card, &host_address, &mask, &peer_address, NULL, init_card, ip4_input);
    netif_set_up(&only_card);
    netif_set_link_up(&only_card);
    saved_data = copy_of(__start_lwip_data, __stop_lwip_data);
    saved_bss = copy_of(__start_lwip_bss, __stop_lwip_bss);
}

_Noreturn void host_give_up(void) {
    longjmp(failure, 1);
}

void host_run(void (*session)(const uint8_t *data, size_t size), const uint8_t *data, size_t size) {
    if (!saved_data)
        start();
    memcpy(__start_lwip_data, saved_data, __stop_lwip_data - __start_lwip_data);
    memcpy(__start_lwip_bss, saved_bss, __stop_lwip_bss - __start_lwip_bss);
    if (!setjmp(failure))
        session(data, size);
}

void host_receive(const uint8_t *segment, uint8_t size) {
    struct {
        struct iphdr ip;
        uint16_t from, to;
    } head = {{.version = 4,
               .ihl = sizeof head.ip / 4,
               .tot_len = htons(sizeof head + size),
               .ttl = IPDEFTTL,
               .protocol = IPPROTO_TCP,
               .saddr = peer_address,
               .daddr = host_address},
              htons(PEER_PORT),
              htons(HOST_PORT)};
    struct pbuf *packet = pbuf_alloc(PBUF_RAW, sizeof head + size, PBUF_RAM);
    if (!packet)
        return;
    memcpy(packet->payload, &head, sizeof head);
    memcpy(packet->payload + sizeof head, segment, size);
    ip4_input(packet, &only_card);
}

uint16_t host_consume(void *packet) {
    uint16_t size = ((struct pbuf *)packet)->total_size;
    pbuf_free(packet);
    return size;
}
