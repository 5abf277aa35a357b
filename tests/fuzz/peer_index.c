/* Whatever a peer's index holds, no name in it leads out of the peer's queue. */
#include "sp_engine/output/index.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t generation;
    if (!index_parse_header((struct bytes){data, size}, &generation))
        return 0;
    struct index_entry entry;
    for (size_t at = INDEX_HEADER_SIZE, length;
         (length = index_parse_entry((struct bytes){data + at, size - at}, &entry)); at += length)
        if (length > size - at || strchr(entry.name, '/') || entry.name[0] == '.')
            abort();
    return 0;
}
