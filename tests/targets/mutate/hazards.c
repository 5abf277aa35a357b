/* Bugs in code that any input covers. Each needs most of 64 bytes to be right at once, and no
 * branch or compare tells of progress. -DKIND=name chooses one. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 64, ENOUGH = 52 };

static volatile int sink;

static size_t score(const uint8_t *data) {
    size_t sum = 0;
    for (size_t i = 0; i < SIZE; i++)
        sum += (data[i] + i * 37) >> 2 & data[i] >> 4 & 1;
    return sum;
}

void far_index(const uint8_t *data) {
    static volatile int counts[ENOUGH];
    sink = counts[score(data)];
}

void zero_divisor(const uint8_t *data) {
    sink = 1000 / (ENOUGH - (int)score(data));
}

void long_copy(const uint8_t *data) {
    char *volatile buffer = malloc(ENOUGH);
    memcpy(buffer, data, score(data));
    free(buffer);
}

#ifndef KIND
#define KIND far_index
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size >= SIZE)
        KIND(data);
    return 0;
}
