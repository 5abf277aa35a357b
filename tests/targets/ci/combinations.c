/* Eight independent branches behind a checksum. Under ASan, four of their combinations fail, each
 * on a line of its own and by a signal. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static volatile int sink, *volatile nowhere;

#define BRANCH(bit)                                                                                \
    if (data[4] >> (bit)&1)                                                                        \
    sink += (bit) + 1

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t stored, sum = 7;
    if (size < 8)
        return 0;
    memcpy(&stored, data, sizeof stored);
    for (size_t i = 4; i < 8; i++)
        sum = (sum ^ data[i]) * 0x01000193;
    if (stored != sum)
        return 0;
    BRANCH(0);
    BRANCH(1);
    BRANCH(2);
    BRANCH(3);
    BRANCH(4);
    BRANCH(5);
    BRANCH(6);
    BRANCH(7);
#if __has_feature(address_sanitizer)
    if (data[4] == 0x35)
        *nowhere = 1;
    if (data[4] == 0x59)
        nowhere[1] = 2;
    if (data[4] == 0x96)
        nowhere[2] = 3;
    if (data[4] == 0xca)
        nowhere[3] = 4;
#endif
    return 0;
}
