/* The protocol of all the servers here: one command in, one line out. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TEXT_SIZE = 256 };

struct place {
    struct sockaddr_storage address;
    socklen_t size;
    int type;
};

/* From tcp4, udp6, unix-stream and the like. The port is 7000, and the path "door". */
static inline struct place place_of(const char *name) {
    struct place place = {.type = strstr(name, "udp") || strstr(name, "dgram") ? SOCK_DGRAM
                                                                               : SOCK_STREAM};
    struct sockaddr_in v4 = {AF_INET, htons(7000), {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr_in6 v6 = {AF_INET6, htons(7000), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    struct sockaddr_un local = {AF_UNIX, "door"};
    place.size = strchr(name, '4') ? sizeof v4 : strchr(name, '6') ? sizeof v6 : sizeof local;
    memcpy(&place.address,
           strchr(name, '4')   ? (void *)&v4
           : strchr(name, '6') ? (void *)&v6
                               : (void *)&local,
           place.size);
    return place;
}

static inline int open_door(const char *name) {
    struct place place = place_of(name);
    int door = socket(place.address.ss_family, place.type, 0);
    unlink("door");
    if (bind(door, (struct sockaddr *)&place.address, place.size) ||
        (place.type == SOCK_STREAM && listen(door, 8)))
        exit(3);
    return door;
}

static volatile sig_atomic_t rang;

static inline void ring(int signal) {
    rang = signal;
}

static __attribute__((noinline)) void take_lock_twice(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    pthread_mutex_lock(&lock);
}

static inline long ask_elsewhere(void) {
    struct sockaddr_in other = {AF_INET, htons(7001), {htonl(INADDR_LOOPBACK)}, {0}};
    char said[TEXT_SIZE] = "";
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, (struct sockaddr *)&other, sizeof other) || write(fd, "ask\n", 4) != 4 ||
        read(fd, said, sizeof said - 1) < 0)
        return -errno;
    close(fd);
    return strtol(said, NULL, 10);
}

static inline long sleep_through_alarm(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ring}, NULL);
    alarm(2);
    return sleep(5) * 100L + rang;
}

static inline long run_program(void) {
    int status = 0;
    if (!fork()) {
        execl("/bin/true", "true", NULL);
        _exit(errno);
    }
    wait(&status);
    return WEXITSTATUS(status);
}

static inline long random_number(int from_device) {
    unsigned number = 0;
    int fd = from_device ? open("/dev/urandom", O_RDONLY) : -1;
    ssize_t size =
        from_device ? read(fd, &number, sizeof number) : getrandom(&number, sizeof number, 0);
    close(fd);
    return size < 0 ? -1 : (long)number;
}

static inline long resident_pages(void) {
    char text[TEXT_SIZE] = "", *rest;
    snprintf(text, sizeof text, "/proc/%d/statm", getpid());
    int fd = open(text, O_RDONLY);
    if (read(fd, text, sizeof text - 1) <= 0 || close(fd) || !strtol(text, &rest, 10))
        return -1;
    return strtol(rest, NULL, 10);
}

static __attribute__((noinline)) long obey(const char *command) {
    static long count, token = -1;
    static volatile char *volatile nowhere;
#define ON(word) if (strncmp(command, word, strlen(word)) == 0)
    ON("count") return ++count;
    ON("time") return time(NULL);
    ON("random") return random_number(0);
    ON("device") return random_number(1);
    ON("token") return token = random_number(0) | 1 << 30;
    ON("is ") return strtol(command + 3, NULL, 10) == token;
    ON("pid") return getpid();
    ON("memory") return resident_pages();
    ON("sleep") return sleep(5);
    ON("alarm") return sleep_through_alarm();
    ON("elsewhere") return ask_elsewhere();
    ON("program") return run_program();
    ON("init") return kill(1, 0) ? errno : 0;
    ON("address") return getrandom((void *)nowhere, 4, 0) < 0 ? errno : 0;
    ON("user") return geteuid();
    ON("drop") return setuid(65534);
    ON("folder") return access("etc/passwd", F_OK);
    ON("move") return chdir("/");
    ON("crash") return *nowhere; /* NOLINT(clang-analyzer-core.NullDereference) */
    ON("abort") abort();
    ON("exit") exit(7);
    ON("stuck") take_lock_twice();
    ON("work") for (volatile int i = 0; i < 300000; i++) continue;
    return (long)strlen(command);
}

/* Returns the size of the answer; 0 to hang up. */
static inline int answer(char *text, ssize_t size) {
    text[size > 0 ? size : 0] = 0;
    return size <= 0 || strncmp(text, "bye", 3) == 0 ? 0 : sprintf(text, "= %ld\n", obey(text));
}

/* Returns 0 once the connection is closed. */
static inline int serve_once(int fd) {
    char text[TEXT_SIZE];
    ssize_t size = read(fd, text, sizeof text - 1);
    if (size < 0 && errno == EAGAIN)
        return 1;
    size = answer(text, size);
    if (!size || write(fd, text, size) != size)
        close(fd);
    return size != 0;
}
