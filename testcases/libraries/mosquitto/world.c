/* Built without instrumentation, so that no fuzzer learns anything from it. */
#include "world.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

enum { HEAP_SIZE = 16 << 20, ALIGNMENT = 16, START_TIME = 1000000 };

extern char __start_broker_data[], __stop_broker_data[], __start_broker_bss[], __stop_broker_bss[];

/* Blocks are never reused within an input, so each starts as zeros, and nothing can leak. A
 * block's size lies just before it. */
static _Alignas(ALIGNMENT) char heap[HEAP_SIZE];
static size_t heap_used, saved_heap_used;
static char *saved_data, *saved_bss, *saved_heap;

static const uint8_t *unread;
static size_t unread_count;
static time_t now = START_TIME;
static uint64_t entropy;

static char *copy_of(const char *start, const char *stop) {
    char *copy = malloc(stop - start);
    if (!copy)
        abort();
    return memcpy(copy, start, stop - start);
}

void world_save(void) {
    saved_data = copy_of(__start_broker_data, __stop_broker_data);
    saved_bss = copy_of(__start_broker_bss, __stop_broker_bss);
    saved_heap = copy_of(heap, heap + heap_used);
    saved_heap_used = heap_used;
}

void world_restore(void) {
    memcpy(__start_broker_data, saved_data, __stop_broker_data - __start_broker_data);
    memcpy(__start_broker_bss, saved_bss, __stop_broker_bss - __start_broker_bss);
    memcpy(heap, saved_heap, saved_heap_used);
    memset(heap + saved_heap_used, 0, heap_used - saved_heap_used);
    heap_used = saved_heap_used;
    unread_count = 0;
    now = START_TIME;
    entropy = 0;
}

void *world_malloc(size_t size) {
    if (size > HEAP_SIZE || heap_used + size + 2 * (size_t)ALIGNMENT > HEAP_SIZE)
        return NULL;
    char *block = heap + heap_used + ALIGNMENT;
    memcpy(block - sizeof size, &size, sizeof size);
    heap_used += ALIGNMENT + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return block;
}

void *world_calloc(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : world_malloc(total);
}

void *world_realloc(void *old, size_t size) {
    void *block = world_malloc(size);
    if (block && old) {
        size_t old_size;
        memcpy(&old_size, (char *)old - sizeof old_size, sizeof old_size);
        memcpy(block, old, old_size < size ? old_size : size);
    }
    return block;
}

char *world_strdup(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = world_malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void world_free(void *block) {
    (void)block;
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
