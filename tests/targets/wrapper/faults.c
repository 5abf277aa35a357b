/* Commits the fault that its argument names; only a sanitizer notices. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(clang-analyzer-*): the faults are the point.
static volatile int sink, largest = INT_MAX;
static int *volatile block;

static void *race(void *unused) {
    sink = 1;
    return unused;
}

static void takes_nothing(void) {}

int main(int argc, char **argv) {
    const char *fault = argc > 1 ? argv[1] : "";
    block = malloc(sizeof *block);
    if (strcmp(fault, "address") == 0)
        sink = block[1];
    if (strcmp(fault, "memory") == 0 && *block == 12345)
        sink = 1;
    if (strcmp(fault, "undefined") == 0)
        sink = largest + 1;
    if (strcmp(fault, "leak") == 0) {
        for (int i = 0; i < 100; i++)
            block = malloc(sizeof *block);
        __AFL_LEAK_CHECK();
    }
    if (strcmp(fault, "thread") == 0) {
        pthread_t other;
        pthread_create(&other, NULL, race, NULL);
        /* Waits, without synchronising, so that the two writes are never at once. */
        while (!sink)
            sched_yield();
        race(NULL);
        pthread_join(other, NULL);
    }
    if (strcmp(fault, "cfi") == 0) {
        void (*volatile wrong)(int) = (void (*)(int))takes_nothing;
        wrong(1);
    }
    free(block);
    return 0;
}
// NOLINTEND(clang-analyzer-*)
