/* Our mutations, for a harness's own mutator to build on. */
#include "sp_mutate/havoc.h"
#include "sp_runtime/driver/libfuzzer.h"
#include "sp_runtime/harness.h"

SP_OPTIONAL void __msan_unpoison(const void *memory, size_t size);

static struct rng rng;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) {
    static struct havoc *havoc;
    if (!max_size || (!havoc && !(havoc = havoc_new())))
        return 0;
    size = size < max_size ? size : max_size;
    size = havoc_mutate(havoc, &rng, &(struct havoc_sources){0}, data, size, max_size).size;
    if (__msan_unpoison)
        __msan_unpoison(data, size);
    return size;
}

size_t __sp_harness_mutate(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    rng.state = seed;
    sp_vouch_for_arguments(4);
    size = LLVMFuzzerCustomMutator(data, size, max_size, seed);
    if (__msan_unpoison)
        __msan_unpoison(data, max_size);
    return size;
}
