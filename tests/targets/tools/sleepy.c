/* Sleeps for the milliseconds that its input begins with, and then crashes if a '!' follows. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t at = 0;
    unsigned ms = 0;
    for (; at < size && at < 4 && data[at] >= '0' && data[at] <= '9'; at++)
        ms = 10 * ms + data[at] - '0';
    if (at == 4)
        usleep(1000 * ms);
    if (at == 4 && ms >= 2000 && at < size && data[at] == '!')
        abort();
    return 0;
}
