/* A door's controller on a serial line. Each frame is a start byte, a length, a command with its
 * argument, and a CRC-32 of all that. A frame with a wrong CRC ends the session. The bug needs ten
 * right frames in a row, which are those of a service visit that is broken off halfway. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum { START = 0x7e, HEAD = 2, CRC_SIZE = 4 };
enum command { HELLO = 0x11, PIN = 0x23, SERVICE = 0x35, TURN = 0x47, STORE = 0x59, LEAVE = 0x6b };
enum phase { ASLEEP, AWAKE, TRUSTED, IN_SERVICE, STORED, LEFT };

struct door {
    enum phase phase;
    int turns;
};

static uint32_t crc32(const uint8_t *data, size_t size) {
    uint32_t crc = UINT32_MAX;
    while (size--) {
        crc ^= *data++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (-(crc & 1) & 0xedb88320);
    }
    return ~crc;
}

static uint32_t big_endian(const uint8_t *at) {
    return (uint32_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
}

static void obey(struct door *door, uint8_t command, const uint8_t *argument, size_t size) {
    if (command == HELLO && door->phase == ASLEEP)
        door->phase = AWAKE;
    else if (command == PIN && door->phase == AWAKE && size >= 4 &&
             big_endian(argument) == 20480917)
        door->phase = TRUSTED;
    else if (command == SERVICE && door->phase == TRUSTED)
        door->phase = IN_SERVICE;
    else if (command == TURN && door->phase == IN_SERVICE && size && *argument == 10 + door->turns)
        door->turns++;
    else if (command == STORE && door->phase == IN_SERVICE && door->turns == 4)
        door->phase = STORED;
    else if (command == LEAVE && door->phase == STORED)
        door->phase = LEFT;
    else if (command == TURN && door->phase == LEFT)
        abort();
    else
        *door = (struct door){ASLEEP, 0};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct door door = {ASLEEP, 0};
    while (size > HEAD && data[0] == START && data[1]) {
        size_t body = HEAD + data[1];
        if (size < body + CRC_SIZE || big_endian(data + body) != crc32(data, body))
            break;
        obey(&door, data[HEAD], data + HEAD + 1, data[1] - 1);
        data += body + CRC_SIZE;
        size -= body + CRC_SIZE;
    }
    return 0;
}
