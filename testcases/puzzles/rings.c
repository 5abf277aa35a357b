/* The Chinese rings, in a word of flags. A ring moves only while its neighbour
 * is on and all lower ones are off; trying another ends the run. The rings are
 * wired to the bits out of order, so the word's size means nothing. */
#include <stdint.h>
#include <stdlib.h>

#include "../challenges/hint.h"

enum { RINGS = 7 };

static const uint32_t ring_bits[RINGS] = {0x400, 0x2, 0x10000, 0x20, 0x1, 0x2000, 0x80};
static const uint32_t lower_bits[RINGS] = {0, 0x400, 0x402, 0x10402, 0x10422, 0x10423, 0x12423};
static const uint32_t needed_bits[RINGS] = {0, 0x400, 0x2, 0x10000, 0x20, 0x1, 0x2000};

struct bar {
    uint32_t rings;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bar bar = {0x124a3};
    for (size_t i = 0; i < size && i < 400; i++) {
        /* The position counts too, so that a block cannot simply be repeated. */
        unsigned ring = (data[i] + i * i / 3) % RINGS;
        if ((bar.rings & lower_bits[ring]) != needed_bits[ring])
            break;
        bar.rings ^= ring_bits[ring];
        HINT(IJON_SET(ijon_hashint(0, bar.rings)));
        if (!bar.rings)
            abort();
    }
    return 0;
}
