/* Loads one library at once, and another only after the fuzzer has started it a second time, as it
 * does to make its first plan. STARTED is the path of a file in which it remembers. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#ifndef STARTED
#define STARTED "started"
#endif

static int was_started;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    was_started = access(STARTED, F_OK) == 0;
    close(creat(STARTED, 0600));
    return 0;
}

static void enter(const char *library) {
    ((void (*)(void))dlsym(dlopen(library, RTLD_NOW), "enter"))();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enter("early.so");
    if (was_started)
        enter("late.so");
    return 0;
}
