/* A ladder inside a frame: a length at the front and a trailer at the back, so that no prefix of
 * a good input is good and nothing can be appended to it. */
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 4 || data[0] != size - 3 || data[size - 2] != '\r' || data[size - 1] != '\n')
        return 0;
    int rung = 0;
    for (size_t at = 1; at < size - 2; at++) {
        int right = data[at] % 8 == (rung * rung / 3 + rung / 7) % 8;
        rung = (rung + 1) * right;
        if (rung == 100)
            abort();
    }
    return 0;
}
