/* One server, in each of the ways that servers are written. Usage: styles STYLE PLACE */
#define _GNU_SOURCE
#include "talk.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

enum { FD_LIMIT = 16 };

static void *serve_whole(void *fd) {
    while (serve_once((int)(long)fd))
        continue;
    return NULL;
}

static void *as_pointer(long fd) {
    return (void *)fd; /* NOLINT(performance-no-int-to-ptr) */
}

static void blocking(int door) {
    for (;;)
        serve_whole(as_pointer(accept(door, NULL, NULL)));
}

static void with_stdio(int door) {
    for (char text[TEXT_SIZE];;) {
        int fd = accept(door, NULL, NULL);
        FILE *in = fdopen(fd, "r"), *out = fdopen(dup(fd), "w");
        while (fgets(text, sizeof text, in) && answer(text, (ssize_t)strlen(text)))
            if (fputs(text, out) < 0 || fflush(out))
                break;
        fclose(in);
        fclose(out);
    }
}

static void with_select(int door) {
    fd_set open;
    FD_ZERO(&open);
    FD_SET(door, &open);
    for (;;) {
        fd_set ready = open;
        select(FD_LIMIT, &ready, NULL, NULL, &(struct timeval){1, 0});
        for (int fd = 0, fresh; fd < FD_LIMIT; fd++)
            if (FD_ISSET(fd, &ready) && fd == door && (fresh = accept(door, NULL, NULL)) >= 0)
                FD_SET(fresh, &open);
            else if (FD_ISSET(fd, &ready) && !serve_once(fd))
                FD_CLR(fd, &open);
    }
}

static void with_poll(int door) {
    struct pollfd all[FD_LIMIT] = {{door, POLLIN, 0}};
    for (nfds_t count = 1; poll(all, count, -1) > 0;) {
        for (nfds_t i = 1; i < count; i++)
            if (all[i].revents && !serve_once(all[i].fd))
                all[i].fd = -1;
        if (all[0].revents && count < FD_LIMIT)
            all[count++] = (struct pollfd){accept(door, NULL, NULL), POLLIN, 0};
    }
}

static void watch(int epoll, int fd, unsigned events) {
    epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){events, {.fd = fd}});
}

/* With edges, a socket that can always be written must not keep it awake. */
static void with_epoll(int door) {
    int epoll = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
    timerfd_settime(timer, 0, &(struct itimerspec){{1, 0}, {1, 0}}, NULL);
    watch(epoll, door, EPOLLIN);
    watch(epoll, timer, EPOLLIN);
    for (struct epoll_event event; epoll_wait(epoll, &event, 1, -1) == 1;) {
        eventfd_t ticks;
        if (event.data.fd == door)
            watch(epoll, accept4(door, NULL, NULL, SOCK_NONBLOCK), EPOLLIN | EPOLLOUT | EPOLLET);
        else if (event.data.fd == timer)
            eventfd_read(timer, &ticks);
        else
            serve_once(event.data.fd);
    }
}

static void turn_without_waiting(int door, int naps) {
    fcntl(door, F_SETFL, O_NONBLOCK);
    for (int is_open[FD_LIMIT] = {0};; naps ? usleep(50000) : 0) {
        int fresh = accept4(door, NULL, NULL, SOCK_NONBLOCK);
        for (int fd = 0; fd < FD_LIMIT; fd++)
            is_open[fd] = fd == fresh || (is_open[fd] && serve_once(fd));
    }
}

static void spinning(int door) {
    turn_without_waiting(door, 0);
}

static void napping(int door) {
    turn_without_waiting(door, 1);
}

static void threads(int door) {
    for (pthread_t thread;; pthread_detach(thread))
        pthread_create(&thread, NULL, serve_whole, as_pointer(accept(door, NULL, NULL)));
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static int waiting_fd;

static void *work(void *unused) {
    static __thread long own_fd;
    for (;;) {
        pthread_mutex_lock(&lock);
        while (!waiting_fd)
            pthread_cond_wait(&has_work, &lock);
        own_fd = waiting_fd;
        waiting_fd = 0;
        pthread_mutex_unlock(&lock);
        serve_whole(as_pointer(own_fd));
    }
    return unused;
}

static void *idle(void *unused) {
    for (;;)
        pause();
    return unused;
}

static void pool(int door) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    for (int i = 0; i < 4; i++)
        pthread_create(&thread, NULL, work, NULL);
    for (;;) {
        int fd = accept(door, NULL, NULL);
        pthread_mutex_lock(&lock);
        waiting_fd = fd;
        pthread_cond_signal(&has_work);
        pthread_mutex_unlock(&lock);
    }
}

static void reap(int signal) {
    (void)signal;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

static void forking(int door) {
    signal(SIGCHLD, reap);
    for (;;) {
        int fd = accept(door, NULL, NULL);
        if (!fork()) {
            close(door);
            signal(SIGCHLD, SIG_DFL);
            serve_whole(as_pointer(fd));
            _exit(0);
        }
        close(fd);
    }
}

static void preforked(int door) {
    for (int i = 0; i < 3; i++)
        if (!fork())
            with_poll(door);
    wait(NULL);
}

static void daemonised(int door) {
    if (daemon(1, 0) == 0)
        with_poll(door);
}

static void configured(int door) {
    char text[TEXT_SIZE] = "";
    FILE *script = popen("echo ready", "r"); /* NOLINT(cert-env33-c) */
    if (fgets(text, sizeof text, script) && !pclose(script) && strcmp(text, "ready\n") == 0)
        with_poll(door);
}

static void refusing(int door) {
    for (;;)
        close(accept(door, NULL, NULL));
}

static void datagrams(int door) {
    for (char text[TEXT_SIZE];;) {
        struct sockaddr_storage from;
        struct iovec piece = {text, sizeof text - 1};
        struct msghdr message = {&from, sizeof from, &piece, .msg_iovlen = 1};
        piece.iov_len = answer(text, recvmsg(door, &message, 0));
        sendmsg(door, &message, 0);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*serve)(int door);
    } styles[] = {{"blocking", blocking},     {"stdio", with_stdio},    {"select", with_select},
                  {"poll", with_poll},        {"epoll", with_epoll},    {"spinning", spinning},
                  {"napping", napping},       {"threads", threads},     {"pool", pool},
                  {"forking", forking},       {"preforked", preforked}, {"daemonised", daemonised},
                  {"configured", configured}, {"datagrams", datagrams}, {"refusing", refusing}};
    const char *place = argc > 2 ? argv[2] : "tcp4";
    for (size_t i = 0; i < sizeof styles / sizeof *styles; i++)
        if (strcmp(argv[1], styles[i].name) == 0)
            styles[i].serve(open_door(place));
    if (strcmp(argv[1], "client") == 0) {
        struct place server = place_of(place);
        int fd = socket(server.address.ss_family, server.type, 0);
        if (!connect(fd, (struct sockaddr *)&server.address, server.size) &&
            write(fd, "hi\n", 3) > 0)
            serve_whole(as_pointer(fd));
        return 0;
    }
    return 4;
}
