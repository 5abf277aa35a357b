/* A game on stdin whose goal lies 500 steps deep, at 0.1 ms a step. Each room has four doors, and
 * the wrong ones end the game; with FORGIVING it has eight, and they lead back. With UNBUFFERED
 * each key is a read(). The furthest room of any run is kept in the state meter's file. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { GOAL = 500, STEP_NS = 100000 };

/* The clock and the meter are no part of the game, and must not steer a fuzzer. */
#define UNSEEN __attribute__((noinline, no_sanitize("coverage")))

static uint64_t unread, *furthest = &unread;

UNSEEN __attribute__((constructor)) static void open_meter(void) {
    const char *path = getenv("STATE_METER");
    int fd = path ? open(path, O_RDWR) : -1;
    if (fd >= 0)
        furthest = mmap(NULL, sizeof *furthest, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

UNSEEN static void walk_to(unsigned room) {
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < STEP_NS);
    if (room > *furthest)
        *furthest = room;
}

static unsigned room;

int main(void) {
#ifdef UNBUFFERED
    for (unsigned char key; read(STDIN_FILENO, &key, 1) == 1;) {
#else
    for (int key; (key = getchar()) != EOF;) {
#endif
#ifdef FORGIVING
        if ((unsigned)key % 8 == (room * room * 2654435761U + room) >> 29)
            room++;
        else if (room)
            room--;
        walk_to(room);
#else
        if ((unsigned)key % 4 != (room * room * 2654435761U + room) >> 30)
            return 0;
        walk_to(++room);
#endif
        if (room == GOAL)
            abort();
    }
    return 0;
}
