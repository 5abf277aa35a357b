/* A frame's length is the sum of 24 scrambled extension bytes. The buffer was
 * sized a little short of the greatest sum, so only a length at the very
 * extreme overruns it, and no byte of the input shows that length. */
#include <stdint.h>
#include <stdlib.h>

#include "../challenges/hint.h"

enum { EXTENSIONS = 24, BUFFER_SIZE = EXTENSIONS * 255 - 48 };

struct header {
    uint8_t channel;
    uint16_t length;
};

static uint8_t descramble(uint8_t byte, unsigned position) {
    uint8_t mixed = (uint8_t)((byte ^ position * 73) * 167 + 13);
    return (uint8_t)((mixed ^ mixed >> 3) * 29);
}

static int parse_header(struct header *header, const uint8_t *data, size_t size) {
    if (size < 1 + EXTENSIONS)
        return -1;
    unsigned sum = 0;
    for (unsigned i = 0; i < EXTENSIONS; i++)
        sum += descramble(data[1 + i], i);
    header->channel = data[0];
    header->length = sum;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Stands for the buffer and the guard page behind it. */
    static const volatile uint8_t guarded[2] = {0, 1};
    struct header header;
    if (parse_header(&header, data, size) != 0)
        return 0;
    HINT(IJON_MAX(header.length));
    if (guarded[header.length / BUFFER_SIZE])
        abort();
    return 0;
}
