#include "talk.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>

static void on_read(struct bufferevent *stream, void *unused) {
    (void)unused;
    char text[TEXT_SIZE];
    int size = answer(text, (ssize_t)bufferevent_read(stream, text, sizeof text - 1));
    if (size)
        bufferevent_write(stream, text, size);
    else
        bufferevent_free(stream);
}

static void on_event(struct bufferevent *stream, short what, void *unused) {
    (void)what, (void)unused;
    bufferevent_free(stream);
}

static void on_accept(struct evconnlistener *listener, int fd, struct sockaddr *from, int size,
                      void *base) {
    (void)listener, (void)from, (void)size;
    struct bufferevent *stream = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(stream, on_read, NULL, on_event, NULL);
    bufferevent_enable(stream, EV_READ);
}

int main(void) {
    struct event_base *base = event_base_new();
    struct place place = place_of("tcp4");
    evconnlistener_new_bind(base, on_accept, base, 0, -1, (struct sockaddr *)&place.address,
                            (int)place.size);
    return event_base_dispatch(base);
}
