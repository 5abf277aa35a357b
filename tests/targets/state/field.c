/* A field with no walls inside, where nearly every early mutant reaches new ground. */
#include <stddef.h>
#include <stdint.h>

enum { SIDE = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int x = SIDE / 2, y = SIDE / 2;
    for (size_t i = 0; i < size && i < 256; i++) {
        if (data[i] % 4 == 0 && x > 0)
            x--;
        if (data[i] % 4 == 1 && x < SIDE - 1)
            x++;
        if (data[i] % 4 == 2 && y > 0)
            y--;
        if (data[i] % 4 == 3 && y < SIDE - 1)
            y++;
    }
    return 0;
}
