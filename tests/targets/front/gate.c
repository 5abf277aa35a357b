/* A few edges to find; a crash that can be turned on; and one path that no
 * fuzzer finds unless a peer hands it the input. */
#include <stdint.h>
#include <stdlib.h>

#define HASH_OF_OPEN_SESAME UINT64_C(0xc9606b7b9d3ecf7a)

static volatile unsigned sink;

static uint64_t hash(const uint8_t *data, size_t size) {
    uint64_t sum = 1;
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ sum >> 29) * UINT64_C(0x9e3779b97f4a7c15) + data[i];
    return sum * UINT64_C(0x9e3779b97f4a7c15);
}

#define COUNT(letter)                                                                              \
    if (data[i] == (letter))                                                                       \
    sink += (letter)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t i = 0; i < size && i < 200; i++) {
        COUNT('b');
        COUNT('c');
        COUNT('d');
        COUNT('e');
        COUNT('f');
        COUNT('g');
    }
    if (hash(data, size) == HASH_OF_OPEN_SESAME)
        sink = 0;
    if (size > 0 && data[0] == '!' && getenv("GATE_CRASHES"))
        abort();
    return 0;
}
