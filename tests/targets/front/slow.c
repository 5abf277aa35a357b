/* Takes a fifth of a second over an input whose first byte is above 'z'. */
#include <stdint.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size && data[0] > 'z')
        usleep(200000);
    return 0;
}
