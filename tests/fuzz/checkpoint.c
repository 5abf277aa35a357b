/* Any bytes as a checkpoint: as they are, and inside each format's sound checksums, which no
 * mutation would get past. */
#include "sp_engine/store/checkpoint.h"
#include "sp_base/alloc.h"
#include "sp_engine/store/sections.h"

#include <zlib.h>

static void check(void *context, struct feedback *feedback) {
    (void)context;
    if (feedback->identity.plan.variable_count > SP_CELL_DIMENSIONS ||
        !(feedback_belief(feedback) >= 0))
        abort();
    for (uint32_t i = 0; i < pool_count(feedback->pool); i++)
        if (!pool_cell(feedback->pool, i)->input.size)
            abort();
}

static void unpack(const uint8_t *data, size_t size) {
    struct checkpoint_head head;
    struct checkpoint_reader reader = {.pool_byte_limit = 1 << 16, .take = check};
    checkpoint_unpack((struct bytes){data, size}, &head, &reader);
}

static void as_format_1(const uint8_t *data, size_t size) {
    struct packer file = {0};
    pack_bytes(&file, CHECKPOINT_MAGIC "\1", CHECKPOINT_VERSION_AT + 1);
    uLongf room = compressBound(size);
    file.data = xrealloc(file.data, file.size + room, 1);
    compress2(file.data + file.size, &room, data, size, Z_NO_COMPRESSION);
    unpack(file.data, file.size + room);
    free(file.data);
}

/* Each section is given as a byte for its tag, two for its size, and its content. */
static void as_format_2(const uint8_t *data, size_t size) {
    struct packer file = {0};
    pack_bytes(&file, (uint8_t[CHECKPOINT_HEADER_SIZE]){0}, CHECKPOINT_HEADER_SIZE);
    for (size_t at = 0; size - at >= 3;) {
        size_t length = MIN((size_t)(data[at + 1] | data[at + 2] << 8), size - at - 3);
        size_t start = section_begin(&file);
        pack_bytes(&file, data + at + 3, length);
        section_end(&file, start, data[at]);
        at += 3 + length;
    }
    header_fill(file.data, file.size);
    unpack(file.data, file.size);
    free(file.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unpack(data, size);
    as_format_1(data, size);
    as_format_2(data, size);
    return 0;
}
