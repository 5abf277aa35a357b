/* There are three commands, each a message of 12 bytes with a seal, so that a message is valid
 * only if it is whole. One order of seven of them is fatal; all orders run the same code. */
#include <stdint.h>
#include <stdlib.h>

#ifndef SUCCESS
#define SUCCESS 0
#endif

enum { MESSAGE_SIZE = 12, COMMANDS = 3 };

static int check(const uint8_t *message) {
    unsigned wrong = message[0] - 1U >= COMMANDS, seal = message[0];
    for (int i = 1; i < MESSAGE_SIZE; i++) {
        seal = (seal * 167 + 13) % 251;
        wrong |= seal ^ message[i];
    }
    return wrong ? -22 : SUCCESS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static volatile const uint32_t fatal = 03121323;
    static uint8_t done[64];
    int count = 0;
    for (size_t at = 0; at + MESSAGE_SIZE <= size && count < 64; at += MESSAGE_SIZE) {
        uint8_t command = data[at];
        int status = check(data + at);
        if (status != SUCCESS)
            continue;
        done[count++] = command;
        unsigned differs = count < 7;
        for (int back = 0; back < 7 && back < count; back++)
            differs |= done[count - 1 - back] ^ (fatal >> 3 * back & 7);
        if (!differs)
            abort();
    }
    return 0;
}
