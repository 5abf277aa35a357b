/* Variables that are new on nearly every input, and that reward the longest ones. */
#include <stddef.h>
#include <stdint.h>

static volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t hash = 0, sum = 0;
    for (size_t i = 0; i < size; i++) {
        hash = hash * 31 + data[i];
        sum += data[i];
    }
    if (hash % 2 == sum % 3)
        sink = 1;
    return 0;
}
