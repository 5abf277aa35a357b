/* Lets AFL++ fuzz a server, as its users do by hand: the fork server starts at accept(), or at the
 * first datagram, and the input is all that one client sends. Threads do not survive a fork, so a
 * server that has them is forked just before its first.
 *
 * The end of the input is told only once the server has read all and waits, and the run ends as
 * soon as there is nothing more to wait for. With no fuzzer linked in, the input is stdin. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { FD_LIMIT = 1024, INPUT_LIMIT = 1 << 16, CLIENT_PORT = 40000, FORK_SERVER_FD = 198 };

__attribute__((weak)) void __afl_manual_init(void);
__attribute__((weak)) extern unsigned char *__afl_fuzz_ptr;
__attribute__((weak)) extern unsigned *__afl_fuzz_len;
int __afl_sharedmem_fuzzing = 1;
static const volatile char signature[] = "##SIG_AFL_DEFER_FORKSRV##";

static struct sockaddr_in names[FD_LIMIT]; /* Of the local sockets that stand for TCP ones. */
static int door = -1, connection = -1, client = -1;
static struct iovec given;
static bool is_shut, is_over;
static __thread bool is_reader;

/* An alarm of the server's would interrupt the fork server, and end it. */
static void fork_here(void) {
    alarm(0);
    if (__afl_manual_init && *signature)
        __afl_manual_init();
}

/* Servers close their stdin. */
static __attribute__((constructor)) void read_stdin(void) {
    static char buffer[INPUT_LIMIT];
    ssize_t size = __afl_manual_init ? 0 : syscall(SYS_read, STDIN_FILENO, buffer, sizeof buffer);
    given = (struct iovec){buffer, size > 0 ? size : 0};
}

static struct iovec take_input(void) {
    fork_here();
    if (!__afl_manual_init || !__afl_fuzz_ptr)
        return given;
    return (struct iovec){__afl_fuzz_ptr,
                          *__afl_fuzz_len < INPUT_LIMIT ? *__afl_fuzz_len : INPUT_LIMIT};
}

static bool is_ours(int fd) {
    return fd >= 0 && fd < FD_LIMIT && names[fd].sin_port;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*start)(void *),
                   void *with) {
    static __typeof__(pthread_create) *next;
    next = next ? next : dlsym(RTLD_NEXT, "pthread_create");
    fork_here();
    return next(thread, how, start, with);
}

/* Other threads sleep in loops, and would spin. */
int usleep(useconds_t span) {
    return gettid() == getpid()
               ? 0
               : nanosleep(&(struct timespec){span / 1000000, span % 1000000 * 1000L}, NULL);
}

/* A socket for datagrams is sent one, to wake the server. The build for cmplog runs beside the
 * other, and takes any port if that one has its own. */
int bind(int fd, __CONST_SOCKADDR_ARG to, socklen_t size) {
    int type = 0, result = (int)syscall(SYS_bind, fd, to.__sockaddr__, size);
    if (to.__sockaddr__->sa_family != AF_INET)
        return result;
    struct sockaddr_in name = *to.__sockaddr_in__;
    name.sin_port = 0;
    result = result ? (int)syscall(SYS_bind, fd, &name, sizeof name) : 0;
    syscall(SYS_getsockname, fd, &name, &(socklen_t){sizeof name});
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    if (!result && door < 0 && type == SOCK_DGRAM) {
        door = fd;
        client = socket(AF_INET, SOCK_DGRAM, 0);
        sendto(client, "", 1, 0, (struct sockaddr *)&name, sizeof name);
    }
    return result;
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
    ssize_t size = syscall(SYS_recvmsg, fd, message, flags);
    if (fd != door || size < 0 || is_over)
        return size;
    struct iovec input = take_input(), room = message->msg_iov[0];
    size = (ssize_t)(input.iov_len < room.iov_len ? input.iov_len : room.iov_len);
    memcpy(room.iov_base, input.iov_base, size);
    is_over = is_reader = true;
    return size;
}

/* Each listener gets one client. At any but the first, as for FTP's data, it has nothing to say. */
int listen(int fd, int backlog) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    socklen_t size = sizeof name;
    if (client >= 0 && connection < 0)
        return (int)syscall(SYS_listen, fd, backlog);
    syscall(SYS_getsockname, fd, &names[fd], &(socklen_t){sizeof *names});
    int local = socket(AF_UNIX, SOCK_STREAM, 0), caller = socket(AF_UNIX, SOCK_STREAM, 0);
    fcntl(local, F_SETFL, fcntl(fd, F_GETFL));
    syscall(SYS_bind, local, &name, sizeof name.sun_family);
    syscall(SYS_listen, local, backlog);
    syscall(SYS_getsockname, local, &name, &size);
    shutdown(connect(caller, (struct sockaddr *)&name, size) ? -1 : caller, SHUT_WR);
    dup2(local, fd);
    syscall(SYS_close, local);
    door = door < 0 ? fd : door;
    return 0;
}

static int tell_name(int fd, bool of_peer, struct sockaddr *out, socklen_t *size) {
    struct sockaddr_in name = names[fd];
    name.sin_port = of_peer ? htons(CLIENT_PORT) : name.sin_port;
    if (out) {
        memcpy(out, &name, *size < sizeof name ? *size : sizeof name);
        *size = sizeof name;
    }
    return 0;
}

int accept4(int listener, __SOCKADDR_ARG from, socklen_t *size, int flags) {
    int fd = (int)syscall(SYS_accept4, listener, NULL, NULL, flags), ends[2];
    if (fd < 0)
        return fd;
    if (listener == door) {
        struct iovec input = take_input();
        socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
        fcntl(ends[0], F_SETFL, fcntl(fd, F_GETFL));
        connection = dup2(ends[0], fd);
        syscall(SYS_close, ends[0]);
        send(client = ends[1], input.iov_base, input.iov_len, MSG_DONTWAIT);
    }
    names[fd] = names[listener];
    tell_name(fd, true, from.__sockaddr__, size);
    return fd;
}

int accept(int listener, __SOCKADDR_ARG from, socklen_t *size) {
    return accept4(listener, from, size, 0);
}

int getsockname(int fd, __SOCKADDR_ARG name, socklen_t *size) {
    return is_ours(fd) ? tell_name(fd, false, name.__sockaddr__, size)
                       : (int)syscall(SYS_getsockname, fd, name.__sockaddr__, size);
}

int getpeername(int fd, __SOCKADDR_ARG name, socklen_t *size) {
    return is_ours(fd) ? tell_name(fd, true, name.__sockaddr__, size)
                       : (int)syscall(SYS_getpeername, fd, name.__sockaddr__, size);
}

int setsockopt(int fd, int level, int option, const void *value, socklen_t size) {
    return is_ours(fd) ? 0 : (int)syscall(SYS_setsockopt, fd, level, option, value, size);
}

int dup2(int fd, int other) {
    if (is_ours(fd) && other >= 0 && other < FD_LIMIT)
        names[other] = names[fd];
    connection = fd == connection && fd >= 0 && other == STDIN_FILENO ? other : connection;
    return (int)syscall(SYS_dup2, fd, other);
}

int close(int fd) {
    if (fd == FORK_SERVER_FD || fd == FORK_SERVER_FD + 1)
        return 0;
    if (is_ours(fd))
        names[fd].sin_port = 0;
    is_over |= fd == connection && fd >= 0 && is_reader;
    return (int)syscall(SYS_close, fd);
}

ssize_t read(int fd, void *buffer, size_t size) {
    is_reader |= fd == connection && fd >= 0;
    return syscall(SYS_read, fd, buffer, size);
}

/* Call once a look has shown that a wait would block. */
static void before_blocking(void) {
    if (!is_reader)
        return;
    if (is_over || is_shut)
        _exit(0);
    is_shut = shutdown(client, SHUT_WR) == 0;
}

int epoll_wait(int epoll, struct epoll_event *events, int room, int timeout) {
    long count = syscall(SYS_epoll_pwait, epoll, events, room, 0, NULL, 0);
    if (!count && timeout)
        before_blocking();
    return (int)(count ? count : syscall(SYS_epoll_pwait, epoll, events, room, timeout, NULL, 0));
}

int poll(struct pollfd *wishes, nfds_t size, int timeout) {
    int count = ppoll(wishes, size, &(struct timespec){0}, NULL);
    if (!count && timeout)
        before_blocking();
    struct timespec span = {timeout / 1000, timeout % 1000 * 1000000L};
    return count ? count : ppoll(wishes, size, timeout < 0 ? NULL : &span, NULL);
}

int select(int end, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout) {
    int unread = 0;
    bool may_block = !timeout || timeout->tv_sec || timeout->tv_usec;
    if (may_block && reads && connection >= 0 && FD_ISSET(connection, reads) && !is_shut &&
        !ioctl(connection, FIONREAD, &unread) && !unread)
        before_blocking();
    struct timespec span = {timeout ? timeout->tv_sec : 0, timeout ? timeout->tv_usec * 1000 : 0};
    return pselect(end, reads, writes, errors, timeout ? &span : NULL, NULL);
}
