/* A reference count that starts at 120. Which operation releases depends on the
 * count, and most others retain. Aborts when it goes below zero. */
#include <stdint.h>
#include <stdlib.h>

#include "../challenges/hint.h"

static long references;

static void adjust(long *count, int operation) {
    static const signed char change[16] = {2, 0, 1, -1, 3, 1, 0, 2, 1, 4, -2, 1, 0, 2, 1, 3};
    uint32_t salt = (uint32_t)*count * 2654435761U;
    *count += change[(operation + (salt * salt >> 20)) % 16];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    references = 120;
    for (size_t i = 0; i < size && i < 500; i++) {
        adjust(&references, data[i]);
        HINT(IJON_MAX(10000 - references));
        if (references < 0)
            abort();
    }
    return 0;
}
