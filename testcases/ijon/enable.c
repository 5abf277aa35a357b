/* Every input is first logged by code with a great many paths, all harmless.
 * They flood the queue, and starve the short check that guards the bug. The
 * annotation switches coverage off for the logger. */
#include "hint.h"

#include <stdint.h>
#include <stdlib.h>

static volatile unsigned sink;

#define BRANCH                                                                                     \
    if ((digest = digest * 0x5851f42d4c957f2dU + 1) >> 50 == 0)                                    \
        sink = sink + 1;
#ifdef __clang_analyzer__ /* It would try to follow every path. */
#define EIGHT(code) code
#else
#define EIGHT(code) code code code code code code code code
#endif

static void log_input(const uint8_t *data, size_t size) {
    uint64_t digest = 0;
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ data[i]) * 0x100000001b3U;
    EIGHT(EIGHT(EIGHT(BRANCH)))
}

#define REQUIRE(wanted)                                                                            \
    if (at == size || classes[data[at++] % 16] != (wanted))                                        \
        return 0;                                                                                  \
    sink = at

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* The table keeps the wanted bytes out of the compares. */
    static const uint8_t classes[16] = {9, 4, 14, 1, 11, 6, 0, 13, 3, 8, 15, 5, 10, 2, 7, 12};
    HINT(IJON_DISABLE());
    log_input(data, size);
    HINT(IJON_ENABLE());
    size_t at = 0;
    REQUIRE(3);
    REQUIRE(12);
    REQUIRE(7);
    REQUIRE(0);
    REQUIRE(9);
    REQUIRE(14);
    REQUIRE(5);
    REQUIRE(10);
    REQUIRE(1);
    REQUIRE(6);
    REQUIRE(15);
    REQUIRE(2);
    abort();
}
