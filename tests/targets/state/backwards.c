/* A ladder whose input is read from the end, as FuzzedDataProvider reads integers. */
#include <stdint.h>
#include <stdlib.h>

#ifndef TOP
#define TOP 200
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int rung = 0;
    while (size > 0) {
        int right = data[--size] % 8 == (rung * rung / 3 + rung / 7) % 8;
        rung = (rung + 1) * right;
        if (rung == TOP)
            abort();
    }
    return 0;
}
