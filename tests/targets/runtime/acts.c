/* A target that does what its input's first byte says. It is a harness, or with
 * -DPLAIN, -DLOOP or -DSHARED a program that reads its input in that way. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int level, other, runs;
static volatile int sink;
static void *volatile leaked;
static int primed;

static __attribute__((noinline)) void tick(void) {
    sink++;
}

static void repeat(int count) {
    for (volatile int i = 0; i < count; i++)
        tick();
}

static _Noreturn void hang(void) {
    close(open("hanging", O_WRONLY | O_CREAT, 0600));
    for (;;)
        pause();
}

/* Leaves a great-grandchild in a session of its own, deaf to SIGTERM. */
static void leave_sleeper(void) {
    signal(SIGTERM, SIG_IGN);
    pid_t child = fork();
    if (child == 0) {
        setsid();
        if (fork() == 0)
            hang();
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

/* Only the start of each mapping, where the words that steer a run are. */
static void overwrite_shared_memory(int byte) {
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512], *start; fgets(line, sizeof line, maps);)
        if (strstr(line, " rw-s ") && sscanf(line, "%p", (void **)&start) == 1)
            memset(start, byte, 1 << 16);
    fclose(maps);
}

static void *work(void *data) {
    repeat(3);
    if (*(const uint8_t *)data == '!')
        abort();
    return NULL;
}

static void call_library(int which, int value) {
#ifndef STATIC
    void *library = dlopen(which == '1' ? "./one.so" : "./two.so", RTLD_NOW);
    ((void (*)(int))dlsym(library, "visit"))(value);
    dlclose(library);
#endif
}

static void annotate(const uint8_t *data, size_t size) {
    for (size_t i = 0; i + 1 < size; i += 2) {
        int value = data[i + 1];
        switch (data[i]) {
        case 's':
            IJON_SET(value);
            break;
        case 'i':
            IJON_INC(value);
            break;
        case 'm':
            IJON_MAX(7, value);
            break;
        case 'x':
            IJON_STATE(value);
            break;
        case '-':
            IJON_DISABLE();
            break;
        case '+':
            IJON_ENABLE();
            break;
        case '0':
            __AFL_COVERAGE_DISCARD();
            break;
        case 'n':
            __AFL_COVERAGE_ON();
            break;
        case 'f':
            __AFL_COVERAGE_OFF();
            break;
        case 'v':
            __afl_coverage_interesting(value, 1234);
            break;
        case 'k':
            __AFL_COVERAGE_SKIP();
            break;
        case 'r':
            repeat(value);
            break;
        case '!':
            abort();
        }
    }
}

static void compare(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    sink += strcmp(text, "password") == 0;
    free(text);
    for (size_t i = 0; i + 4 <= size; i += 4) {
        uint32_t word;
        memcpy(&word, data + i, sizeof word);
        if (word == 0xdeadbeef)
            tick();
    }
}

static int act(const uint8_t *data, size_t size) {
    runs++;
    int argument = size > 1 ? data[1] : 0;
    pthread_t thread;
    struct rlimit core;
    const char *greeting = getenv("GREETING");
    switch (size ? data[0] : 0) {
    case 'r':
        repeat(argument);
        break;
    case 'c':
        abort();
    case 'h':
        hang();
    case 'H':
        signal(SIGTERM, SIG_IGN);
        hang();
    case 'e':
        exit(argument);
    case 'j':
        return -1;
    case 'n':
        repeat(runs);
        break;
    case 'q':
        atexit(abort);
        break;
#ifndef STATIC
    case 'L':
        dlopen("./foreign.so", RTLD_NOW);
        break;
#endif
    case 'O':
        fputs("unflushed", fopen("output", "w"));
        break;
    case 'p':
        primed = 1;
        break;
    case 'P':
        if (primed)
            abort();
        break;
    case 'a':
        annotate(data + 1, size - 1);
        break;
    case 'C':
        compare(data + 1, size - 1);
        break;
    case 'd':
        call_library(argument, data[2]);
        break;
    case 's':
        leave_sleeper();
        break;
    case 'f':
        if (fork() > 0)
            wait(NULL);
        break;
    case 'K':
        kill(getppid(), SIGKILL);
        hang();
    case 'o':
        sink = data[size];
        break;
    case 'u':
        leaked = malloc(4);
        if (*(int *)leaked) /* NOLINT: the bug is the point. */
            tick();
        free(leaked);
        break;
    case 'z':
        for (int fd = 0; fd < 1024; fd++)
            close(fd);
        break;
    case 'U':
        unlink("input");
        break;
    case 'D':
        getrlimit(RLIMIT_CORE, &core);
        exit(core.rlim_cur == 1 || !prctl(PR_GET_DUMPABLE));
    case 'E':
        exit(greeting ? (int)strlen(greeting) : 0);
    case 'S':
        exit((int)size);
    case '#':
        if (getenv("DIE_IN_WARM_UP"))
            abort();
        if (getenv("SLOW_WARM_UP"))
            sleep(1);
        break;
    case 'v':
        for (size_t i = 1; i < size; i++) {
            level = data[i];
            tick();
        }
        other = argument + 1;
        if (data[size - 1] == '!')
            abort();
        break;
    case 't':
        pthread_create(&thread, NULL, work, (void *)(data + 1));
        pthread_join(thread, NULL);
        break;
    case 'w':
        overwrite_shared_memory(argument);
        if (data[2] == '!')
            abort();
        break;
    case 'l':
        leaked = malloc(((size_t)argument << 20) + 1);
        memset(leaked, 1, (size_t)argument << 20);
        break;
    }
    return 0;
}

static __attribute__((constructor)) void start_up(void) {
    repeat(200);
    const char *trouble = getenv("AT_START");
    if (trouble)
        act((const uint8_t *)trouble, strlen(trouble));
}

#ifdef DESTRUCTOR
static __attribute__((destructor)) void tear_down(void) {
    abort();
}
#endif

#ifdef START_OFF
__AFL_COVERAGE_START_OFF();
#endif

#if defined SHARED
__AFL_FUZZ_INIT();
int main(void) {
    repeat(100);
    __AFL_INIT();
    unsigned char *input = __AFL_FUZZ_TESTCASE_BUF;
    while (__AFL_LOOP(3))
        act(input, __AFL_FUZZ_TESTCASE_LEN);
    repeat(100);
}
#elif defined PLAIN || defined LOOP
static void act_on_file(const char *path) {
    static uint8_t input[4096];
    int fd = path ? open(path, O_RDONLY) : STDIN_FILENO;
    ssize_t size = read(fd, input, sizeof input);
    if (path)
        close(fd);
    act(input, size > 0 ? size : 0);
}

int main(int argc, char **argv) {
#ifdef LOOP
    while (__AFL_LOOP(1000))
#endif
        act_on_file(argc > 1 ? argv[1] : NULL);
}
#else
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    repeat(100);
    fputs("initialised\n", stderr);
    return 0;
}

void LLVMFuzzerCleanup(void) {
    printf("cleaned up after %d\n", runs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return act(data, size);
}
#endif
