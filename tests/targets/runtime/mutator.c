/* A harness with a mutator of its own, which keeps the first byte, and its own main. */
#include <stdint.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*test)(const uint8_t *, size_t));

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    if (data[0] == '!')
        abort();
    return 1 + LLVMFuzzerMutate(data + 1, size - 1, max_size - 1);
}

/* Crashes, so that every mutant is reported. */
static int test(const uint8_t *data, size_t size) {
    if (data[0] != '#')
        abort();
    return 0;
}

int main(int argc, char **argv) {
    return LLVMFuzzerRunDriver(&argc, &argv, test);
}
