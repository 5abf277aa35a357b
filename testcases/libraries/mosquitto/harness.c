/* Runs the broker's own main loop from one fixed state, with the input in place of its network.
 *
 * The input is up to 64 records, one for each turn of the loop: a byte whose low two bits pick a
 * connection and whose next two an action, a count, and for SEND that many bytes. A connection
 * opens when it is sent to, and may open again after it has closed. */
#include "config.h"

#include <stdlib.h>

#include "mosquitto_broker_internal.h"
#include "packet_mosq.h"
#include "world.h"

enum { CONNECTIONS = 4, FIRST_SOCKET = 1000, HEADER_SIZE = 2, MAX_RECORDS = 64, MAX_PACKET = 4096 };
enum action { SEND, SEND_TOO, HANG_UP, WAIT };

extern int run; /* The main loop goes on while this is set. */

static struct mosquitto__config config;
static struct mosquitto__listener listener;
static const uint8_t *next, *end;
static int records_left;

static struct mosquitto *client_at(mosq_sock_t sock) {
    struct mosquitto *client;
    HASH_FIND(hh_sock, db.contexts_by_sock, &sock, sizeof sock, client);
    return client;
}

static struct mosquitto *accept_at(mosq_sock_t sock) {
    struct mosquitto *client = context__init(sock);
    if (client) {
        client->listener = &listener;
        listener.client_count++;
    }
    return client;
}

static void send_to(mosq_sock_t sock, const uint8_t *bytes, size_t count) {
    struct mosquitto *client = client_at(sock);
    if (!client)
        client = accept_at(sock);
    world_deliver(bytes, count);
    while (client && client->sock != INVALID_SOCKET && world_unread()) {
        int error = packet__read(client);
        if (error) {
            do_disconnect(client, error);
            break;
        }
    }
}

static void hang_up(mosq_sock_t sock) {
    struct mosquitto *client = client_at(sock);
    if (client)
        do_disconnect(client, MOSQ_ERR_CONN_LOST);
}

/* The main loop calls this where it would wait for its sockets. */
int mux__handle(struct mosquitto__listener_sock *listening, int listening_count) {
    (void)listening, (void)listening_count;
    if (end - next < HEADER_SIZE || !records_left--) {
        run = 0;
        return MOSQ_ERR_SUCCESS;
    }
    const uint8_t *record = next;
    mosq_sock_t sock = FIRST_SOCKET + record[0] % CONNECTIONS;
    next += HEADER_SIZE;
    switch (record[0] / CONNECTIONS % (WAIT + 1)) {
    case HANG_UP:
        hang_up(sock);
        break;
    case WAIT:
        db.now_s = db.now_real_s = world_wait(record[1]);
        break;
    default:
        next += record[1] < end - next ? record[1] : end - next;
        send_to(sock, record + HEADER_SIZE, next - record - HEADER_SIZE);
    }
    return MOSQ_ERR_SUCCESS;
}

/* Every write succeeds at once, so there is nothing to watch. */
int mux__init(struct mosquitto__listener_sock *listening, int listening_count) {
    (void)listening, (void)listening_count;
    return MOSQ_ERR_SUCCESS;
}

int mux__add_out(struct mosquitto *client) {
    (void)client;
    return MOSQ_ERR_SUCCESS;
}

int mux__remove_out(struct mosquitto *client) {
    (void)client;
    return MOSQ_ERR_SUCCESS;
}

int mux__delete(struct mosquitto *client) {
    (void)client;
    return MOSQ_ERR_SUCCESS;
}

int mux__cleanup(void) {
    return MOSQ_ERR_SUCCESS;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    config__init(&config);
    listener__set_defaults(&listener);
    config.listeners = &listener;
    config.listener_count = 1;
    config.log_dest = MQTT3_LOG_NONE;
    config.log_type = 0;
    config.max_packet_size = MAX_PACKET;
    config.security_options.allow_anonymous = true;
    config.security_options.auto_id_prefix = "auto-";
    config.security_options.auto_id_prefix_len = strlen(config.security_options.auto_id_prefix);
    db.config = &config;
    if (db__open(&config) || log__init(&config) || mosquitto_security_module_init() ||
        mosquitto_security_init(false))
        abort();
    run = 1;
    world_save();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    world_restore();
    listener.client_count = 0;
    next = data;
    end = data + size;
    records_left = MAX_RECORDS;
    mosquitto_main_loop(NULL, 0);
    return 0;
}
