/* The input is a seed under --net: a capture, a replayable file, text, or a session. */
#include "sp_engine/session/import.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct import_request requests[] = {
        {{SP_TCP, 7000, ""}, .max_size = 1 << 20},
        {{SP_TCP, 7000, ""}, .is_client = true, .max_size = 24},
        {{SP_UDP, 7000, ""}, .max_size = 3, .in_one = true},
        {{SP_UNIX, 0, "path"}, .max_size = 1 << 20, .in_one = true},
    };
    const struct import_request *request = &requests[bytes_hash((struct bytes){data, size}) % 4];
    struct sessions sessions = import_sessions((struct bytes){data, size}, request);
    assert(!size || sessions.count || sessions.remarks.count);
    assert(!sessions.count || !sessions.items->is_variant);
    for (size_t i = 0; i < sessions.count; i++) {
        assert(sessions.items[i].session.size &&
               sessions.items[i].session.size <= request->max_size);
        assert(!request->in_one || !sessions.items[i].is_variant);
    }
    sessions_free(&sessions);
    return 0;
}
