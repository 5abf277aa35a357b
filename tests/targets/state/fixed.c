/* A ladder in an input of one fixed size, so that the frontier lies somewhere inside it. */
#include <stdint.h>
#include <stdlib.h>

enum { SIZE = 256 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < SIZE)
        return 0;
    int rung = 0, holding = 1;
    for (size_t at = 0; at < SIZE; at++) {
        holding &= data[at] % 8 == (rung * rung / 3 + rung / 7) % 8;
        rung += holding;
        if (rung == 180)
            abort();
    }
    return 0;
}
