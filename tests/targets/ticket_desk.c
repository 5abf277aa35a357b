/* A server of lines, whose bug needs a random token from one connection to be sent on another.
 * Usage: ticket_desk {tcp|tcp6|udp|unix|fork|daemon|client} PORT-OR-PATH */
#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/un.h>
#include <unistd.h>

#define SLOTS 8

static struct pollfd waits[SLOTS]; /* The endpoint, the side port, then connections. */
static char token[16], reply[128];
static int owner = -1;
static int *volatile nowhere;

static int open_socket(const char *mode, const char *place) {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
        struct sockaddr_un local;
    } at = {.four = {AF_INET, htons(atoi(place)), {htonl(INADDR_LOOPBACK)}}};
    socklen_t size = sizeof at.four;
    if (!strcmp(mode, "tcp6")) {
        at.six = (struct sockaddr_in6){AF_INET6, htons(atoi(place)), 0, IN6ADDR_LOOPBACK_INIT};
        size = sizeof at.six;
    } else if (!strcmp(mode, "unix")) {
        at.local = (struct sockaddr_un){AF_UNIX};
        strcpy(at.local.sun_path, place);
        unlink(place);
        size = sizeof at.local;
    }
    int fd = socket(at.any.sa_family, strcmp(mode, "udp") ? SOCK_STREAM : SOCK_DGRAM, 0);
    if ((strcmp(mode, "client") ? bind(fd, &at.any, size) : connect(fd, &at.any, size)) != 0) {
        perror("no socket");
        exit(1);
    }
    if (strcmp(mode, "client") != 0 && strcmp(mode, "udp") != 0)
        listen(fd, SLOTS);
    return fd;
}

__attribute__((noinline)) static void redeem(int who, const char *given) {
    if (owner < 0 || strcmp(given, token) != 0)
        strcpy(reply, "NO\r\n");
    else if (who != owner)
        *nowhere = 1;
}

__attribute__((noinline)) static void spin(void) {
    while (!nowhere)
        continue;
}

static void obey(int who, char *line) {
    line[strcspn(line, "\r\n")] = 0;
    strcpy(reply, "OK\r\n");
    if (!strncmp(line, "LOGIN ", 6)) {
        unsigned chance[2];
        getrandom(chance, sizeof chance, 0);
        sprintf(token, "%u", (chance[0] | 1U << 31) >> chance[1] % 12);
        sprintf(reply, "OK token=%s\r\n", token);
        owner = who;
    } else if (!strncmp(line, "USE ", 4)) {
        redeem(who, line + 4);
    } else if (!strcmp(line, "PASV") && waits[1].fd < 0) {
        waits[1].fd = open_socket("tcp", "0");
    } else if (!strcmp(line, "DIAL") && waits[SLOTS - 1].fd < 0) {
        waits[SLOTS - 1].fd = open_socket("client", "7001");
    } else if (!strcmp(line, "NAP")) {
        usleep(200000);
        strcpy(reply, "AWAKE\r\n");
#ifndef ONE_BUG
    } else if (!strcmp(line, "SPIN")) {
        spin();
    } else if (!strcmp(line, "HIDE")) {
        signal(SIGSEGV, (void (*)(int))pause);
        *nowhere = 1;
    } else if (!strcmp(line, "DIE")) {
        abort();
#endif
    } else {
        strcpy(reply, "WHAT <b>\033[1m\r\n");
    }
}

/* Returns 0 once the connection is over. */
static int serve(int fd, int has_datagrams) {
    char line[256] = "";
    struct sockaddr_in peer;
    socklen_t size = sizeof peer;
    if (recvfrom(fd, line, sizeof line - 1, 0, (struct sockaddr *)&peer, &size) <= 0 ||
        !strncmp(line, "QUIT", 4))
        return has_datagrams;
    obey(has_datagrams ? peer.sin_port : fd, line);
    sendto(fd, reply, strlen(reply), MSG_NOSIGNAL, has_datagrams ? (struct sockaddr *)&peer : NULL,
           has_datagrams ? size : 0);
    return 1;
}

static void admit(int door, int forks) {
    int fd = accept(door, NULL, NULL), slot = 2;
    send(fd, "HELLO\r\n", 7, MSG_NOSIGNAL);
    if (forks && fork() == 0) {
        while (serve(fd, 0))
            continue;
        _exit(0);
    }
    while (slot < SLOTS && waits[slot].fd >= 0)
        slot++;
    if (forks || slot == SLOTS)
        close(fd);
    else
        waits[slot].fd = fd;
}

int main(int argc, char **argv) {
    if (argc != 3 || (!strcmp(argv[1], "daemon") && daemon(1, 0) != 0))
        return 1;
    signal(SIGCHLD, SIG_IGN);
    for (int i = 0; i < SLOTS; i++)
        waits[i] = (struct pollfd){i ? -1 : open_socket(argv[1], argv[2]), POLLIN};
    int has_datagrams = !strcmp(argv[1], "udp");
    if (has_datagrams || !strcmp(argv[1], "client")) {
        while (serve(waits[0].fd, has_datagrams))
            continue;
        return 0;
    }
    while (poll(waits, SLOTS, -1) >= 0)
        for (int i = 0; i < SLOTS; i++)
            if (waits[i].revents && i < 2) {
                admit(waits[i].fd, !strcmp(argv[1], "fork"));
            } else if (waits[i].revents && !serve(waits[i].fd, 0)) {
                owner = owner == waits[i].fd ? -1 : owner;
                close(waits[i].fd);
                waits[i].fd = -1;
            }
}
