/* Each edge in sp_paths takes a byte at least, whatever the counts claim. */
#include "sp_engine/output/paths.h"

#include <stdlib.h>

static void count_edge(void *count, uint32_t id, uint32_t edge) {
    (void)id, (void)edge;
    ++*(size_t *)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t count = 0;
    paths_parse((struct bytes){data, size}, count_edge, &count);
    if (count > size)
        abort();
    return 0;
}
