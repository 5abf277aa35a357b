/* A program that does one odd thing to its own process; ODD says which. Any fuzzer that gets its
 * inputs through, and its coverage back, soon finds the crash. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static volatile int seen;
static sem_t work, done;

static int is(const char *oddity) {
    const char *chosen = getenv("ODD");
    return chosen && strcmp(chosen, oddity) == 0;
}

static __attribute__((noinline)) void parse(const char *data, size_t size) {
    for (size_t i = 0; i < size && data[i] == "step"[i]; i++)
        if (seen++, i == 3)
            abort();
}

#ifdef WRAPPED /* Linked with --wrap for each, as to keep the code under test off the system. */
long refuse(void) {
    errno = EPERM;
    return -1;
}
#endif

static void *serve(void *unused) {
    for (;;) {
        sem_wait(&work);
        sem_post(&done);
    }
    return unused;
}

static void start_worker(void) {
    pthread_t thread;
    sem_init(&work, 0, 0);
    sem_init(&done, 0, 0);
    pthread_create(&thread, NULL, serve, NULL);
}

static void use_worker(void) {
    sem_post(&work);
    sem_wait(&done);
}

#ifdef HARNESS
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    start_worker();
    return 0;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    use_worker();
    parse(data, size);
    return 0;
}
#else
static __attribute__((constructor)) void construct(void) {
    if (is("has_a_static_thread"))
        start_worker();
}

static FILE *set_up(char **argv) {
    FILE *in = stdin;
    if (is("executes_itself") && !getenv("AGAIN")) {
        setenv("AGAIN", "1", 1);
        for (int fd = 3; fd < 198; fd++)
            close(fd);
        execv("/proc/self/exe", argv);
    }
    if (is("moves_stdin")) {
        in = fdopen(dup(STDIN_FILENO), "r");
        dup2(open("/dev/null", O_RDWR), STDIN_FILENO);
    }
    if (is("forbids_writing"))
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
    if (is("forbids_opening"))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    return in;
}

static void litter(const char *data) {
    char path[4096];
    snprintf(path, sizeof path, "%s/scratchXXXXXX", getenv("TMPDIR"));
    close(mkstemp(path));
    if (*data & 2)
        raise(SIGKILL);
    unlink(path);
}

int main(int argc, char **argv) {
    FILE *in = set_up(argv);
#ifdef DEFERRED
    __AFL_INIT();
#endif
    if (is("has_a_static_thread"))
        use_worker();
    char data[16] = "";
    if (argc > 1 && !(in = fopen(argv[1], "r")))
        return 1;
    size_t size = fread(data, 1, sizeof data, in);
    if (is("litters"))
        litter(data);
    parse(data, size);
    return 0;
}
#endif
