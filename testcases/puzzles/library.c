/* The state lives in a shared library, library_lib.c; this side has none. */
#include <stddef.h>
#include <stdint.h>

#include "library.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    modem_reset();
    for (size_t i = 0; i < size && i < 256; i++)
        modem_receive(data[i]);
    return 0;
}
