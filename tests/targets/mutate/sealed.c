/* Has an edge for each of the first few '<' of an input. Aborts for an input that begins
 * with a seal, which is checked in a way that gives nothing away. With -DMAILBOX it reads
 * that file instead of its input; with -DOWN_MUTATOR it can seal inputs itself, and with
 * -DOWN_CROSSOVER it seals the second of two inputs that differ. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEAL "sealed:"
#define SEAL_SIZE (sizeof SEAL - 1)

static volatile int sink;

static uint64_t digest(const uint8_t *data) {
    uint64_t sum = 0;
    for (size_t i = 0; i < SEAL_SIZE; i++)
        sum = (sum + data[i]) * 0x9e3779b97f4a7c15U;
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
#ifdef MAILBOX
    static uint8_t letter[64];
    FILE *file = fopen(MAILBOX, "r");
    if (!file)
        return 0;
    size = fread(letter, 1, sizeof letter, file);
    data = letter;
    fclose(file);
#endif
    for (size_t i = 0; i < size && i < 4 && data[i] == '<'; i++)
        sink++;
    if (size > SEAL_SIZE && digest(data) == digest((const uint8_t *)SEAL) && data[SEAL_SIZE] == '<')
        abort();
    return 0;
}

#ifdef OWN_MUTATOR
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    (void)seed;
    size = LLVMFuzzerMutate(data, size, max_size - SEAL_SIZE);
    memmove(data + SEAL_SIZE, data, size);
    memcpy(data, SEAL, SEAL_SIZE);
    return size + SEAL_SIZE;
}
#endif

#ifdef OWN_CROSSOVER
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t max_size, unsigned seed) {
    if (seed % 2 || SEAL_SIZE + second_size > max_size || first[0] == second[0])
        return 0;
    memcpy(out, SEAL, SEAL_SIZE);
    memcpy(out + SEAL_SIZE, second, second_size);
    return SEAL_SIZE + second_size;
}
#endif

#ifdef IDLE_MUTATOR
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    return size;
}
#endif
