/* Each command is obeyed in libuv's pool of threads. */
#include "talk.h"

#include <uv.h>

struct client {
    uv_tcp_t stream;
    uv_work_t work;
    ssize_t size;
    char text[TEXT_SIZE];
};

static void lend(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer) {
    (void)wanted;
    *buffer = uv_buf_init(((struct client *)handle)->text, TEXT_SIZE - 1);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer);

static void think(uv_work_t *work) {
    struct client *client = work->data;
    client->size = answer(client->text, client->size);
}

static void reply(uv_work_t *work, int status) {
    struct client *client = work->data;
    uv_buf_t buffer = uv_buf_init(client->text, client->size);
    if (!status && client->size && uv_try_write((uv_stream_t *)client, &buffer, 1) > 0)
        uv_read_start((uv_stream_t *)client, lend, on_read);
    else
        uv_close((uv_handle_t *)client, NULL);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    (void)buffer;
    struct client *client = (struct client *)stream;
    if (!size)
        return;
    client->size = size;
    client->work.data = client;
    uv_read_stop(stream);
    uv_queue_work(stream->loop, &client->work, think, reply);
}

static void on_connection(uv_stream_t *door, int status) {
    struct client *client = calloc(1, sizeof *client);
    uv_tcp_init(door->loop, &client->stream);
    if (!status && uv_accept(door, (uv_stream_t *)client) == 0)
        uv_read_start((uv_stream_t *)client, lend, on_read);
}

int main(void) {
    uv_tcp_t door;
    struct place place = place_of("tcp4");
    uv_tcp_init(uv_default_loop(), &door);
    uv_tcp_bind(&door, (struct sockaddr *)&place.address, 0);
    uv_listen((uv_stream_t *)&door, 8, on_connection);
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
