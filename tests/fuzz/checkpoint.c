/* Any bytes as a checkpoint: as they are, and as the content of a sound zlib stream. */
#include "sp_engine/store/checkpoint.h"
#include "sp_engine/store/packing.h"

#include <stdlib.h>

static void check(void *context, struct feedback *feedback) {
    (void)context;
    if (feedback->identity.plan.variable_count > SP_CELL_DIMENSIONS ||
        !(feedback_weight(feedback) >= 0))
        abort();
    for (uint32_t i = 0; i < pool_count(feedback->pool); i++)
        if (!pool_cell(feedback->pool, i)->input.size)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct checkpoint_head head;
    struct checkpoint_reader reader = {.pool_byte_limit = 1 << 16, .take = check};
    checkpoint_unpack((struct bytes){data, size}, &head, &reader);
    struct packer *packer = packer_new(LITERAL_BYTES("afl-sp state\1"));
    pack_bytes(packer, data, size);
    struct bytes packed = packer_finish(packer);
    checkpoint_unpack(packed, &head, &reader);
    free((void *)packed.data);
    return 0;
}
