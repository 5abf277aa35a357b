/* Two state machines beside the usual distractions: a cursor, and a hash with busy locals. */
#include <stddef.h>
#include <stdint.h>

#ifndef MESSAGE_SIZE
#define MESSAGE_SIZE 3
#endif

struct link {
    enum { DOWN, GREETED, SECURE, CLOSING } phase;
};

struct stream {
    enum { IDLE, OPEN, PAUSED, DONE } phase;
};

struct reader {
    size_t cursor;
};

static volatile uint32_t sink;

static uint32_t digest(const uint8_t *bytes, size_t length) {
    uint32_t hash = 5381;
    for (size_t round = 0; round < length; round++) {
        uint32_t mixed = bytes[round] * 0x9e3779b1U;
        hash = (hash << 5 | hash >> 27) ^ mixed;
    }
    return hash;
}

static void move_link(struct link *link, int verb) {
    if (link->phase == DOWN && verb == 0)
        link->phase = GREETED;
    else if (link->phase == GREETED && verb == 1)
        link->phase = SECURE;
    else if (link->phase == SECURE && verb == 2)
        link->phase = CLOSING;
    else if (link->phase == CLOSING && verb == 3)
        link->phase = DOWN;
}

static void move_stream(struct stream *stream, int verb) {
    if (stream->phase == IDLE && verb == 4)
        stream->phase = OPEN;
    else if (stream->phase == OPEN && verb == 5)
        stream->phase = PAUSED;
    else if (stream->phase == PAUSED && verb == 6)
        stream->phase = DONE;
    else if (stream->phase == DONE && verb == 7)
        stream->phase = IDLE;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct link link = {DOWN};
    struct stream stream = {IDLE};
    for (struct reader reader = {0}; reader.cursor + MESSAGE_SIZE <= size;
         reader.cursor += MESSAGE_SIZE) {
        if (digest(data + reader.cursor, MESSAGE_SIZE) % 2)
            sink++;
        move_link(&link, data[reader.cursor] % 8);
        move_stream(&stream, data[reader.cursor] % 8);
    }
    return 0;
}
