/* Twelve doors in a row, each with four tumblers of its own. All doors share their code, so only
 * edges crossed with the door show that a tumbler has fallen. A table hides the keys from the
 * compare hooks. */
#include <stdint.h>
#include <stdlib.h>

#ifndef HINT
#define HINT
#endif

enum door { HALL, PORCH, STUDY, PANTRY, CELLAR, ATTIC, STABLE, TOWER, CHAPEL, CRYPT, KEEP, VAULT };

struct house {
    enum door door;
};

static volatile const uint8_t falls[64] = {[37] = 1};

#define TUMBLER(number)                                                                            \
    if (data == end || !falls[(*data++ + 11 * house.door + 23 * (number)) % 64])                   \
    return 0

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    __attribute__((unused)) unsigned last = 0;
    struct house house = {HALL};
    for (const uint8_t *end = data + size;;) {
        TUMBLER(0);
        TUMBLER(1);
        TUMBLER(2);
        TUMBLER(3);
        if (house.door == VAULT)
            abort();
        house.door++;
        HINT;
    }
}
