/* Acts on the words in its input: a file if one is named, else stdin. With
 * -DLOOP it is persistent, with -DSHARED it takes AFL++'s shared-memory input too,
 * and with -DHARNESS it is a libFuzzer harness. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int sink;

static void act(const uint8_t *data, size_t size) {
    static int primed;
    char text[4096] = "";
    memcpy(text, data, size < sizeof text ? size : sizeof text - 1);
    for (const char *at = text; *at; at++)
        if (*at == 'a')
            sink++;
    if (strstr(text, "left"))
        puts("went left");
    if (strstr(text, "right"))
        sink = 2;
    if (strstr(text, "prime"))
        primed = 1;
    if (strstr(text, "crash") || (primed && strstr(text, "fire")))
        abort();
    if (strstr(text, "exit"))
        exit(3);
    while (strstr(text, "hang"))
        pause();
}

#if defined(HARNESS)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    act(data, size);
    return 0;
}
#elif defined(SHARED)
__AFL_FUZZ_INIT();

int main(void) {
    __AFL_INIT();
    const uint8_t *data = __AFL_FUZZ_TESTCASE_BUF;
    while (__AFL_LOOP(100000))
        act(data, __AFL_FUZZ_TESTCASE_LEN);
}
#else
static void read_and_act(const char *path) {
    static uint8_t data[4096];
    int fd = path ? open(path, O_RDONLY) : STDIN_FILENO;
    ssize_t size = read(fd, data, sizeof data);
    if (path)
        close(fd);
    act(data, size > 0 ? (size_t)size : 0);
}

int main(int argc, char **argv) {
#ifdef LOOP
    while (__AFL_LOOP(100000))
#endif
        read_and_act(argc > 1 ? argv[1] : NULL);
}
#endif
