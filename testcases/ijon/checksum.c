/* A packet is four words, guarded by a checksum that mixes all of them. Each input bit changes few
 * bits of the sum, but only the sum's digest is compared, which does not tell how near it is. */
#include "hint.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static uint64_t checksum(const uint64_t *words) {
    uint64_t sum = 0x0123456789abcdefU;
    for (int i = 0; i < 4; i++)
        sum = (sum << 13 | sum >> 51) ^ words[i];
    return sum << 7 | sum >> 57;
}

static uint64_t digest(uint64_t value) {
    for (int round = 0; round < 3; round++)
        value = (value ^ value >> 29) * 0x9e3779b97f4a7c15U;
    return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t words[4] = {0};
    memcpy(words, data, size < sizeof words ? size : sizeof words);
    uint64_t sum = checksum(words), sealed = 0xc0dec0de5eed1e55U;
    HINT(IJON_CMP(sum, sealed));
    if (digest(sum) == digest(sealed))
        abort();
    return 0;
}
