/* The input is all that a target sends in its greeting. */
#include "sp_engine/exec/classic_hello.h"
#include "sp_mutate/bytes.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool receive(void *context, void *data, size_t size) {
    struct bytes *left = context;
    if (size > left->size)
        return false;
    memcpy(data, left->data, size);
    *left = (struct bytes){left->data + size, left->size - size};
    return true;
}

static bool send(void *context, uint32_t word) {
    (void)context, (void)word;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes left = {data, size};
    struct classic_hello hello;
    if (!classic_handshake(&(struct classic_channel){receive, send, &left}, &hello)) {
        uint64_t used = hello.edge_count;
        used += hello.ijon ? CLASSIC_IJON_MARKS + CLASSIC_IJON_MAXIMA * sizeof(uint64_t) : 0;
        assert(used <= hello.map_size && hello.map_size <= CLASSIC_MAP_LIMIT);
        assert(hello.tokens_size <= size);
    }
    free(hello.tokens);
    return 0;
}
