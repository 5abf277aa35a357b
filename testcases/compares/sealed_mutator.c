/* The harness's own mutator keeps a checksum right; a magic number lies behind it. libFuzzer needs
 * under 10,000 runs. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static uint32_t checksum(const uint8_t *data, size_t size) {
    uint32_t sum = 5381;
    while (size--)
        sum = sum * 33 + *data++;
    return sum;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (room < 8)
        return 0;
    size = LLVMFuzzerMutate(data + 4, size > 4 ? size - 4 : 0, room - 4);
    uint32_t sum = checksum(data + 4, size);
    memcpy(data, &sum, 4);
    return size + 4;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t head[2];
    if (size < 12)
        return 0;
    memcpy(head, data, sizeof head);
    if (head[0] == checksum(data + 4, size - 4) && head[1] == 0xfeedc0de)
        abort();
    return 0;
}
