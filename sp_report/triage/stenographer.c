#include "sp_report/triage/stenographer.h"

#include "sp_base/alloc.h"
#include "sp_engine/session/conversation.h"

#define REPORTED_BYTES 256
#define REPORTED_EVENTS 60

struct stenographer {
    struct exec_config config;
    struct executor *ex;
};

struct stenographer *stenographer_open(const struct exec_config *target,
                                       bool (*keep_going)(void *context)) {
    struct stenographer *stenographer = xcalloc(1, sizeof *stenographer);
    stenographer->config = *target;
    stenographer->config.keep_going = keep_going;
    stenographer->config.borrows_input_file = true;
    stenographer->config.show_output = false;
    return stenographer;
}

void stenographer_close(struct stenographer *stenographer) {
    if (stenographer)
        exec_close(stenographer->ex);
    free(stenographer);
}

static bool start(struct stenographer *stenographer, uint32_t timeout_ms) {
    if (!stenographer->ex)
        stenographer->ex = exec_open(&stenographer->config);
    if (stenographer->ex && timeout_ms)
        exec_set_timeout(stenographer->ex, timeout_ms);
    return stenographer->ex;
}

bool stenographer_has_client(struct stenographer *stenographer) {
    return start(stenographer, 0) && exec_info(stenographer->ex)->net.is_client;
}

char *stenographer_tell(struct stenographer *stenographer, struct bytes session,
                        uint32_t timeout_ms, bool in_full) {
    struct conversation conversation = {session,
                                        .message_limit = in_full ? SP_LINE_BYTES : REPORTED_BYTES,
                                        .event_limit = in_full ? 0 : REPORTED_EVENTS};
    if (start(stenographer, timeout_ms)) {
        conversation.transcript = witness_run(stenographer->ex, session);
        conversation.is_client = exec_info(stenographer->ex)->net.is_client;
    }
    return conversation_text(&conversation);
}

void stenographer_add_echoes(struct stenographer *stenographer, struct bytes *session,
                             uint32_t timeout_ms, shrink_test *test, void *context) {
    if (start(stenographer, timeout_ms))
        witness_add_echoes(stenographer->ex, session, stenographer->config.max_input_size, test,
                           context);
}
