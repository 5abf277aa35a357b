/* A harness, or with -DPLAIN a program, that any fuzzer crashes at once. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size && data[0] > 127)
        abort();
    return 0;
}

#ifdef PLAIN
int main(void) {
    uint8_t byte;
    return LLVMFuzzerTestOneInput(&byte, read(STDIN_FILENO, &byte, 1) > 0);
}
#endif
