/* The input is scrambled, so no operand stands in it. The harness's mutator unscrambles it for
 * LLVMFuzzerMutate. The values wanted are no constants, and so are in no dictionary. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static void scramble(uint8_t *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        data[i] ^= (uint8_t)(i * 73 + 19);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    (void)seed;
    scramble(data, size);
    size = LLVMFuzzerMutate(data, size, room);
    scramble(data, size);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static volatile uint64_t key = 0x1122334455667788;
    uint64_t words[2];
    if (size < sizeof words)
        return 0;
    scramble(memcpy(words, data, sizeof words), sizeof words);
    if (words[0] == key && words[1] == key * key)
        abort();
    return 0;
}
