#include "count.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    count_depth(data, size);
    return 0;
}
