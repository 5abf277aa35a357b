/* Its variables are stored only if MOOD is set, so only some runs can label them. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int owner, steps;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!getenv("MOOD"))
        return 0;
    owner = getpid();
    steps = 0;
    while (size > 0 && *data++ % 4 == steps % 4 && steps < 200) {
        steps++;
        size--;
    }
    return 0;
}
