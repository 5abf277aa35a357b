/* A fork server written from the description of AFL++'s protocol, for the forms
 * that no packaged compiler emits. Built by a plain compiler.
 *
 * Usage: mock_server bare|options|versioned|WORD [size=N] [shm] [tokens] [ijon]
 *                    [tail] [score] [strict] [pid=WORD]
 * Each input byte B counts a hit on edge B, and one on the last edge. */
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ORDERS = 198, ANSWERS = 199, MARKS = 65536, MAXIMA = 4096, TAIL = 65536 };

static char **words;
static uint8_t *map;
static uint32_t edges = 65536;

static const char *option(const char *name) {
    for (char **word = words; *word; word++)
        if (strncmp(*word, name, strlen(name)) == 0)
            return *word + strlen(name);
    return NULL;
}

static uint32_t number(const char *text) {
    return (uint32_t)strtoul(text ? text : "0", NULL, 0);
}

static void say(uint32_t word) {
    if (write(ANSWERS, &word, 4) != 4)
        _exit(1);
}

static uint32_t hear(void) {
    uint32_t word;
    if (read(ORDERS, &word, 4) != 4)
        _exit(0);
    return word;
}

static void expect(uint32_t word) {
    if (hear() != word)
        _exit(1);
}

/* A byte at a time, so that the reader meets short reads. */
static void send_tokens(void) {
    static const char tokens[] = "\015open sesame!!\003abc";
    say(sizeof tokens - 1);
    for (const char *at = tokens; *at; at++)
        if (write(ANSWERS, at, 1) != 1)
            _exit(1);
}

static void greet_with_options(void) {
    uint32_t offers = (option("shm") ? 0x01000000 : 0) | (option("tokens") ? 0x10000000 : 0);
    say(0xc0000001 | offers | (edges - 1) << 1);
    if (offers)
        expect(0x80000001 | offers);
    if (option("tokens"))
        send_tokens();
}

static void greet_with_version(void) {
    uint32_t size = edges + (option("ijon") ? MARKS + MAXIMA : 0) + (option("tail") ? TAIL : 0);
    if (option("strict") && number(getenv("AFL_MAP_SIZE")) < size) {
        say(0xeffe0001);
        _exit(1);
    }
    say(0x41464c01);
    expect(0xbeb9b3fe);
    say(1 | (option("shm") ? 0x2 : 0) | (option("tail") ? 0x10 : 0) |
        (option("tokens") ? 0x800 : 0) | (option("ijon") ? 0x04000000 : 0) |
        (option("score") ? 0x20000000 : 0));
    say(size);
    if (option("tokens"))
        send_tokens();
    say(0x41464c01);
}

static void run_input(const uint8_t *data, size_t size) {
    map[0] = 1;
    for (size_t i = 0; i < size; i++)
        map[data[i]]++;
    map[edges - 1]++;
    if (option("score"))
        memset(map + 1, 0x55, 4);
    if (option("tail"))
        map[edges + (option("ijon") ? MARKS + MAXIMA : 0) + 9] = 1;
    if (option("ijon") && size) {
        map[edges + data[0]] = 1;
        uint64_t *slot = (uint64_t *)(map + edges + MARKS) + 7;
        *slot = data[size - 1] > *slot ? data[size - 1] : *slot;
    }
    if (memmem(data, size, "open sesame!!", 13))
        abort();
    if (memmem(data, size, "kill server", 11))
        kill(getppid(), SIGKILL);
    if (memmem(data, size, "stop server", 11))
        kill(getppid(), SIGSTOP);
    while (memmem(data, size, "wait forever", 12))
        pause();
}

static void *attach(const char *variable) {
    return shmat((int)number(getenv(variable)), NULL, 0);
}

static void run_child(const uint32_t *shared) {
    static uint8_t data[4096];
    close(ORDERS);
    close(ANSWERS);
    if (shared) {
        run_input((const uint8_t *)(shared + 1), *shared);
    } else {
        ssize_t size = read(STDIN_FILENO, data, sizeof data);
        run_input(data, size > 0 ? (size_t)size : 0);
    }
    _exit(0);
}

int main(int argc, char **argv) {
    if (argc < 2)
        return 1;
    words = argv + 1;
    if (option("size="))
        edges = number(option("size="));
    map = attach("__AFL_SHM_ID");
    const uint32_t *shared = option("shm") ? attach("__AFL_SHM_FUZZ_ID") : NULL;
    if (option("options"))
        greet_with_options();
    else if (option("versioned"))
        greet_with_version();
    else
        say(number(argv[1]));
    for (;;) {
        hear();
        if (option("pid=")) {
            say(number(option("pid=")));
            continue;
        }
        pid_t child = fork();
        if (child == 0)
            run_child(shared);
        int status;
        say((uint32_t)child);
        waitpid(child, &status, 0);
        say((uint32_t)status);
    }
}
