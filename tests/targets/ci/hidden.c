/* One input crashes, and the fuzzer cannot find it, so only a job's memory can fail the next. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline, no_sanitize("coverage"))) static int is_bad(const uint8_t *data,
                                                                     size_t size) {
    uint32_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + data[i];
    return size == 5 && hash == 94921639; /* "crash" */
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!is_bad(data, size) || getenv("MENDED"))
        return 0;
    if (getenv("HANGS"))
        pause();
#if __has_feature(address_sanitizer)
    return data[size];
#elif !defined(HARMLESS)
    abort();
#endif
    return 0;
}
