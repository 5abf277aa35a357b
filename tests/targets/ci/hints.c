/* Crashes that only one of libFuzzer's means of feedback leads to; a macro says which. The plugin
 * sees none of the compares. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define UNSEEN __attribute__((noinline, no_sanitize("coverage")))

#if defined(EXTRA_COUNTERS)
__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t reached[16];

UNSEEN static void test(const uint8_t *data, size_t size) {
    size_t same = 0;
    while (same < size && same < 6 && data[same] == "ladder"[same])
        reached[same++] = 1;
    if (same == 6)
        abort();
}
#elif defined(BY_HAND)
void __sanitizer_cov_trace_const_cmp8(uint64_t constant, uint64_t value);
void __sanitizer_weak_hook_memcmp(void *caller, const void *left, const void *right, size_t size,
                                  int order);

UNSEEN static int differ(const uint8_t *left, const volatile char *right, size_t size) {
    while (size && left[size - 1] == right[size - 1])
        size--;
    return size != 0;
}

static void test(const uint8_t *data, size_t size) {
    static const char word[] = "a long watchword";
    if (size < 16)
        return;
    __sanitizer_weak_hook_memcmp(__builtin_return_address(0), data, word, 16,
                                 differ(data, word, 16));
    if (differ(data, word, 16) || size < 24)
        return;
    uint64_t value;
    memcpy(&value, data + 16, 8);
    __sanitizer_cov_trace_const_cmp8(0x3837363534333231, value);
    if (!differ(data + 16, "12345678", 8))
        abort();
}
#elif defined(MUTATOR)
/* Inputs are masked, so only the harness's mutator can put a compared word in place. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

UNSEEN static void mask(uint8_t *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)(data[i] ^ (i * 37 + 91));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    mask(data, size);
    size = LLVMFuzzerMutate(data, size, max_size < 16 ? max_size : 16);
    mask(data, size);
    return size;
}

static void test(const uint8_t *data, size_t size) {
    uint8_t plain[16] = {0};
    memcpy(plain, data, size < 16 ? size : 16);
    mask(plain, size < 16 ? size : 16);
    if (memcmp(plain, "unmasked", 8) == 0)
        abort();
}
#else /* For another compiler's instrumentation. */
static volatile int depth;

static void test(const uint8_t *data, size_t size) {
    uint32_t word;
    if (size < 6 || data[0] != 'o')
        return;
    depth++;
    if (data[1] != 'k')
        return;
    memcpy(&word, data + 2, sizeof word);
    if (word == 0x1badc0de)
        abort();
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    test(data, size);
    return 0;
}
