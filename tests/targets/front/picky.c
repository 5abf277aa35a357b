/* Rejects short inputs. Only examine() looks further, and it aborts at an 'X'. */
#include <stdint.h>
#include <stdlib.h>

#ifndef SHORT_VERDICT
#define SHORT_VERDICT (-1)
#endif

static __attribute__((noinline)) void examine(const uint8_t *data) {
    if (data[0] == 'X')
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 8)
        return SHORT_VERDICT;
    examine(data);
    return 0;
}
