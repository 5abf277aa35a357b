/* Floating-point compares are not logged. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct {
        double latitude, gain;
    } fix;
    if (size < sizeof fix)
        return 0;
    memcpy(&fix, data, sizeof fix);
    if (fix.latitude > 48.8566 && fix.latitude < 48.8567 && fix.gain == 0.70710678)
        abort();
    return 0;
}
