/* Plays up to 64 events to lwIP's TCP, from one fixed state: segments from one peer, calls by the
 * application, and the passing of time. An event is a byte for its kind and a byte for its amount;
 * a segment's bytes follow. */
#include <stdbool.h>
#include <stddef.h>

#include "host.h"

/* The few declarations that we need, so that this file can be checked without the library. */
struct tcp_pcb;
typedef int8_t on_connection(void *user, struct tcp_pcb *pcb, int8_t error);
typedef int8_t on_data(void *user, struct tcp_pcb *pcb, void *packet, int8_t error);
enum { ERR_OK = 0, ERR_MEM = -1, WRITE_COPY = 1 };
struct tcp_pcb *tcp_new(void);
int8_t tcp_bind(struct tcp_pcb *pcb, const uint32_t *address, uint16_t port);
struct tcp_pcb *tcp_listen_with_backlog(struct tcp_pcb *pcb, uint8_t backlog);
int8_t tcp_connect(struct tcp_pcb *pcb, const uint32_t *address, uint16_t port,
                   on_connection *callback);
void tcp_accept(struct tcp_pcb *pcb, on_connection *callback);
void tcp_recv(struct tcp_pcb *pcb, on_data *callback);
void tcp_err(struct tcp_pcb *pcb, void (*callback)(void *user, int8_t error));
void tcp_recved(struct tcp_pcb *pcb, uint16_t size);
int8_t tcp_write(struct tcp_pcb *pcb, const void *bytes, uint16_t size, uint8_t flags);
int8_t tcp_output(struct tcp_pcb *pcb);
int8_t tcp_shutdown(struct tcp_pcb *pcb, int receiving, int sending);
int8_t tcp_close(struct tcp_pcb *pcb);
void tcp_abort(struct tcp_pcb *pcb);
void tcp_tmr(void);

enum event { SEGMENT, LISTEN, CONNECT, WRITE, SHUT_DOWN, CLOSE, ABORT, WAIT, EVENT_KINDS };
enum { MAX_EVENTS = 64, MAX_TICKS = 64, WRITE_UNIT = 4 };

static struct tcp_pcb *listener, *connection;
static bool shut_down;

/* Gives the connection up: from now on the stack may free it without telling us. */
static struct tcp_pcb *release(void) {
    struct tcp_pcb *pcb = connection;
    tcp_recv(pcb, NULL);
    tcp_err(pcb, NULL);
    connection = NULL;
    return pcb;
}

static int8_t received(void *user, struct tcp_pcb *pcb, void *packet, int8_t error) {
    (void)user, (void)error;
    if (packet)
        tcp_recved(pcb, host_consume(packet));
    else if (shut_down)
        tcp_close(release());
    return ERR_OK;
}

static void lost(void *user, int8_t error) {
    (void)user, (void)error;
    connection = NULL;
}

static int8_t adopt(void *user, struct tcp_pcb *pcb, int8_t error) {
    (void)user, (void)error;
    if (!pcb)
        return ERR_MEM;
    connection = pcb;
    shut_down = false;
    tcp_recv(pcb, received);
    tcp_err(pcb, lost);
    return ERR_OK;
}

/* Does nothing while the port is in use, so there is one connection at a time. */
static void open_port(enum event how) {
    struct tcp_pcb *pcb = listener || connection ? NULL : tcp_new();
    if (!pcb)
        return;
    bool bound = tcp_bind(pcb, &host_address, HOST_PORT) == ERR_OK;
    if (bound && how == LISTEN && (listener = tcp_listen_with_backlog(pcb, 1)))
        tcp_accept(listener, adopt);
    else if (bound && how == CONNECT && tcp_connect(pcb, &peer_address, PEER_PORT, NULL) == ERR_OK)
        adopt(NULL, pcb, ERR_OK);
    else
        tcp_close(pcb);
}

static void play(enum event event, uint8_t amount) {
    static const uint8_t zeros[UINT8_MAX * WRITE_UNIT];
    switch (event) {
    case LISTEN:
    case CONNECT:
        open_port(event);
        break;
    case WRITE:
        if (connection && tcp_write(connection, zeros, amount * WRITE_UNIT, WRITE_COPY) == ERR_OK)
            tcp_output(connection);
        break;
    case SHUT_DOWN:
        if (connection && tcp_shutdown(connection, false, true) == ERR_OK)
            shut_down = true;
        break;
    case CLOSE:
        if (connection) {
            tcp_close(release());
        } else if (listener) {
            tcp_close(listener);
            listener = NULL;
        }
        break;
    case ABORT:
        if (connection)
            tcp_abort(release());
        break;
    default:
        for (int tick = 0; tick <= amount % MAX_TICKS; tick++)
            tcp_tmr();
    }
}

static void play_all(const uint8_t *data, size_t size) {
    const uint8_t *end = data + size;
    listener = connection = NULL;
    for (int i = 0; i < MAX_EVENTS && end - data >= 2; i++) {
        enum event event = *data++ % EVENT_KINDS;
        uint8_t amount = *data++;
        if (event != SEGMENT) {
            play(event, amount);
        } else if (amount <= end - data) {
            host_receive(data, amount);
            data += amount;
        } else {
            break;
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    host_run(play_all, data, size);
    return 0;
}
