/* Bugs that only ASan sees. After "A" and after "B" there is one read each, of which the next byte
 * picks the place. -DFIXED keeps both within their block. */
#include <stdint.h>
#include <stdlib.h>

static volatile char sink;

__attribute__((noinline)) static void read_first(const char *block, uint8_t at) {
    sink = block[at % 32];
}

__attribute__((noinline)) static void read_second(const char *block, uint8_t at) {
    sink = block[at % 32];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
#ifdef FIXED
    char *block = calloc(32, 1);
#else
    char *block = calloc(24, 1);
#endif
    for (size_t i = 0; i + 1 < size && i < 8; i += 2) {
        if (data[i] == 'A')
            read_first(block, data[i + 1]);
        else if (data[i] == 'B')
            read_second(block, data[i + 1]);
    }
    free(block);
    return 0;
}
