/* libfuzzer.h: the functions that a libFuzzer harness defines, or may call. */
#ifndef SP_RUNTIME_DRIVER_LIBFUZZER_H
#define SP_RUNTIME_DRIVER_LIBFUZZER_H

#include "sp_runtime/runtime.h"

typedef int sp_test(const uint8_t *data, size_t size);

SP_EXPORT sp_test LLVMFuzzerTestOneInput;
SP_OPTIONAL int LLVMFuzzerInitialize(int *argc, char ***argv);
SP_OPTIONAL void LLVMFuzzerCleanup(void);
SP_OPTIONAL size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
                                           unsigned seed);
SP_OPTIONAL size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size,
                                             const uint8_t *second, size_t second_size,
                                             uint8_t *out, size_t max_size, unsigned seed);

SP_EXPORT int LLVMFuzzerRunDriver(int *argc, char ***argv, sp_test *test);
SP_EXPORT size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

SP_OPTIONAL void __msan_unpoison_param(size_t count);
SP_OPTIONAL void __msan_unpoison(const void *memory, size_t size);

/* MSan expects callers to say that their arguments are initialised. */
static inline void sp_vouch_for_arguments(size_t count) {
    if (__msan_unpoison_param)
        __msan_unpoison_param(count);
}

/* And it does not see what we, or the kernel, have written. */
static inline void sp_vouch_for_bytes(const void *memory, size_t size) {
    if (__msan_unpoison)
        __msan_unpoison(memory, size);
}

#endif
