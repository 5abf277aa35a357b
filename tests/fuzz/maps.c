/* The input is the text of /proc/self/maps. The parser is the runtime's, and so not in the library.
 */
#include "sp_runtime/rewind/maps.c" /* NOLINT(bugprone-suspicious-include) */
#include "sp_base/alloc.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = must(strndup((const char *)data, size));
    struct sp_region region;
    for (const char *at = text, *line = at; sp_maps_read_line(&at, &region); line = at) {
        assert(region.start < region.end);
        assert(at == strchr(line, '\n') + 1);
    }
    free(text);
    return 0;
}
