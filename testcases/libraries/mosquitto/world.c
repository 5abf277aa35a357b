/* Built without instrumentation, so that no fuzzer learns anything from it. */
#include "world.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include "../heap.h"
#include "../section.h"

enum { START_TIME = 1000000 };

extern char __start_broker_data[], __stop_broker_data[], __start_broker_bss[], __stop_broker_bss[];

static struct section data, bss;
static const uint8_t *unread;
static size_t unread_count;
static time_t now = START_TIME;
static uint64_t entropy;

void world_save(void) {
    data = section_save(__start_broker_data, __stop_broker_data);
    bss = section_save(__start_broker_bss, __stop_broker_bss);
    heap_save();
}

void world_restore(void) {
    section_restore(&data);
    section_restore(&bss);
    heap_restore();
    unread_count = 0;
    now = START_TIME;
    entropy = 0;
}

/* Nothing that the harness calls asks for a socket. */
int world_socket(int domain, int type, int protocol) {
    (void)domain, (void)type, (void)protocol;
    abort();
}

int world_getpeername(int connection, struct sockaddr *address, socklen_t *size) {
    struct sockaddr_in peer = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    (void)connection;
    memcpy(address, &peer, sizeof peer);
    *size = sizeof peer;
    return 0;
}

void world_deliver(const uint8_t *bytes, size_t count) {
    unread = bytes;
    unread_count = count;
}

size_t world_unread(void) {
    return unread_count;
}

ssize_t world_read(int connection, void *bytes, size_t count) {
    (void)connection;
    if (!unread_count) {
        errno = EAGAIN;
        return -1;
    }
    count = count < unread_count ? count : unread_count;
    memcpy(bytes, unread, count);
    world_deliver(unread + count, unread_count - count);
    return count;
}

ssize_t world_write(int connection, const void *bytes, size_t count) {
    (void)connection, (void)bytes;
    return count;
}

int world_close(int connection) {
    (void)connection;
    return 0;
}

time_t world_wait(unsigned seconds) {
    return now += seconds;
}

time_t world_time(time_t *also) {
    return also ? *also = now : now;
}

int world_clock_gettime(clockid_t clock, struct timespec *result) {
    (void)clock;
    *result = (struct timespec){.tv_sec = now};
    return 0;
}

long world_random(void) {
    entropy = entropy * 6364136223846793005u + 1;
    return entropy >> 33;
}

ssize_t world_getrandom(uint8_t *bytes, size_t count, unsigned flags) {
    (void)flags;
    for (size_t i = 0; i < count; i++)
        bytes[i] = world_random();
    return count;
}
