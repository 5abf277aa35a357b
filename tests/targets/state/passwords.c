/* Each of 40 gates wants its own 32-bit word, from a table. The code is the same at every gate,
 * and hit counts stop telling them apart long before the last. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { GATES = 40 };

static uint32_t words[GATES];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (uint32_t i = 0; !words[GATES - 1]; i++)
        words[i] = (i + 1) * 0x9e3779b1U ^ 0x5bd1e995U >> i % 7;
    unsigned gate = 0;
    for (size_t at = 0; at + 4 <= size; at += 4) {
        uint32_t word;
        memcpy(&word, data + at, sizeof word);
        if (word != words[gate])
            break;
        gate = (gate + 7) % GATES;
        if (gate == 0)
            abort();
    }
    return 0;
}
