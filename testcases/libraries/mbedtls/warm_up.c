/* The harness parses its certificates, and the library fills its tables, at their first use. One
 * run before the fork server starts makes each process's first input like any other. */
#include <stddef.h>
#include <stdint.h>

/* The harness's entry point, as experimental/yard/builds.py renames it. */
int metered_harness(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    static const uint8_t options_alone[2];
    (void)argc, (void)argv;
    return metered_harness(options_alone, sizeof options_alone);
}
