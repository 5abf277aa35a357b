/* The input is what a target says about one run. */
#include "sp_base/alloc.h"
#include "sp_engine/exec/record.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct record_bounds bounds = {.edge_count = 100, .site_count = 10, .mutant_limit = 8};
    uint8_t *copy = xmemdup(data, size);
    struct sp_record head;
    struct exec_result result = {0};
    size_t used = record_read(copy, size, &bounds, &head, &result);
    assert(used <= size);
    assert(!used || result.input.data + result.input.size <= copy + used);
    for (size_t i = 0; i < result.event_count; i++)
        assert(result.events[i].site < bounds.site_count);
    for (size_t i = 0; i < result.hit_count; i++)
        assert(sp_hit_index(result.hits[i]) < SP_COUNTER_LIMIT);
    free(copy);
    return 0;
}
