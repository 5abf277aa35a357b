/* A server that answers each request, takes the extension frames that the library knows, and ends
 * the session when a client oversteps its limits. The input is what one client sends. */
#include <stdint.h>

#include <nghttp2/nghttp2.h>

enum { MAX_STREAMS = 100, MAX_HEADER_BYTES = 1024, MAX_BODY_BYTES = 1024 };

struct client {
    size_t header_bytes, body_bytes;
};

static int charge(nghttp2_session *session, size_t *used, size_t more, size_t limit) {
    *used += more;
    return *used > limit ? nghttp2_session_terminate_session(session, NGHTTP2_ENHANCE_YOUR_CALM)
                         : 0;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *client) {
    (void)frame, (void)name, (void)value, (void)flags;
    return charge(session, &((struct client *)client)->header_bytes, name_size + value_size,
                  MAX_HEADER_BYTES);
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *bytes,
                   size_t size, void *client) {
    (void)flags, (void)stream, (void)bytes;
    return charge(session, &((struct client *)client)->body_bytes, size, MAX_BODY_BYTES);
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *client) {
    static const nghttp2_nv status = {(uint8_t *)":status", (uint8_t *)"204", 7, 3, 0};
    (void)client;
    if ((frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
        frame->hd.flags & NGHTTP2_FLAG_END_STREAM)
        nghttp2_submit_response(session, frame->hd.stream_id, &status, 1, NULL);
    return 0;
}

static void send_all(nghttp2_session *session) {
    const uint8_t *bytes;
    while (nghttp2_session_mem_send(session, &bytes) > 0)
        continue;
}

static nghttp2_session *new_session(struct client *client) {
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *option;
    nghttp2_session *session;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_option_new(&option);
    nghttp2_option_set_builtin_recv_extension_type(option, NGHTTP2_ALTSVC);
    nghttp2_option_set_builtin_recv_extension_type(option, NGHTTP2_ORIGIN);
    nghttp2_option_set_builtin_recv_extension_type(option, NGHTTP2_PRIORITY_UPDATE);
    nghttp2_option_set_server_fallback_rfc7540_priorities(option, 1);
    nghttp2_session_server_new2(&session, callbacks, client, option);
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);
    return session;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MAX_STREAMS},
        {NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1}};
    struct client client = {0};
    nghttp2_session *session = new_session(&client);
    nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings,
                            sizeof settings / sizeof *settings);
    send_all(session);
    nghttp2_session_mem_recv(session, data, size);
    send_all(session);
    nghttp2_session_del(session);
    return 0;
}
