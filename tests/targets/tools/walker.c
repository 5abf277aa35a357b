/* Every input of one length takes the same edges, but may end somewhere else. */
#include <stddef.h>
#include <stdint.h>

#ifndef GOAL
#define GOAL 1000000
#endif

static int position;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t code[] = "the quick brown fox jumps over it";
    position = 0;
    for (size_t i = 0; i < size; i++) {
        int step = (data[i] ^ code[position % 32]) % 16;
        position += (step - 1) >> 8 & 1;
    }
#ifdef HINTED
    IJON_MAX(position);
#endif
    if (position >= GOAL)
        __builtin_trap();
    return 0;
}
