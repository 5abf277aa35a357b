/* usage: bare_loop CORPUS SECONDS. Linked into a harness as its main: the speed limit. */
#include "timed_passes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

static void call_directly(const struct bytes *inputs, size_t count, void *context) {
    (void)context;
    for (size_t i = 0; i < count; i++)
        LLVMFuzzerTestOneInput(inputs[i].data, inputs[i].size);
}

int main(int argc, char **argv) {
    if (argc != 3)
        die("usage: %s CORPUS SECONDS", argv[0]);
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    time_passes(argv[1], argv[2], call_directly, NULL);
    return 0;
}
