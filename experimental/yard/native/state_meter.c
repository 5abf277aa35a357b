/* Built without instrumentation, so that no fuzzer learns anything from it. */
#include "state_meter.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SET_BITS = 22, RECENT_BITS = 13, FUNCTION_BITS = 28, COMMAND = 8, NO_STATE = 9 };

/* experimental/yard/meters.py reads the two counts. */
struct sets {
    uint64_t pair_count, run_count;
    uint64_t pairs[1 << SET_BITS], runs[1 << SET_BITS];
};

extern char __executable_start[];

static struct sets *mapped;
static struct sets *sets; /* Null until the first execution: setting up does not count. */

/* A state leaves its low bits free for a function's offset. */
static uint64_t current, previous;
static unsigned steps;

/* Pairs known to be in the set. It keeps nearly every call out of that large, sparse table. */
static uint64_t recent[1 << RECENT_BITS];

static uint64_t state_of(uint64_t which, uint32_t value) {
    return ((which + 1) << 32 | value) << FUNCTION_BITS;
}

static uint64_t scatter(uint64_t key) {
    return key * 0x9e3779b97f4a7c15u;
}

static uint64_t mix(uint64_t hash, uint64_t state) {
    hash = scatter(hash ^ state >> FUNCTION_BITS);
    return hash ^ hash >> 29;
}

/* Once a set is three quarters full (3 million keys), its count stops rising. */
__attribute__((noinline)) static void add(uint64_t *set, uint64_t *count, uint64_t key) {
    const uint64_t mask = (1 << SET_BITS) - 1;
    uint64_t slot = scatter(key) >> (64 - SET_BITS);
    while (set[slot] && set[slot] != key)
        slot = (slot + 1) & mask;
    if (!set[slot] && *count < mask / 4 * 3) {
        set[slot] = key;
        ++*count;
    }
}

__attribute__((constructor(101))) static void open_sets(void) {
    const char *path = getenv("STATE_METER");
    if (!path)
        return;
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    if (fd < 0 || ftruncate(fd, sizeof *mapped) != 0 ||
        (mapped = mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) ==
            MAP_FAILED) {
        perror(path);
        exit(1);
    }
    close(fd);
}

/* meter.c calls this before each execution. */
void meter_begin(void) {
    sets = mapped;
    current = state_of(NO_STATE, 0);
    steps = 0;
}

static void step_to(uint64_t state) {
    if (++steps >= 3 && sets)
        add(sets->runs, &sets->run_count, mix(mix(mix(0, previous), current), state) | 1);
    previous = current;
    current = state;
}

void meter_state(unsigned which, unsigned value) {
    if (state_of(which, value) != current)
        step_to(state_of(which, value));
}

void meter_command(unsigned value) {
    step_to(state_of(COMMAND, value));
}

/* -finstrument-functions calls these. It acts before inlining, so every build of a program has
 * the same functions. An offset in the executable is the same in every process. */
void __cyg_profile_func_enter(void *function, void *caller) {
    (void)caller;
    uint64_t pair =
        current | ((uintptr_t)function - (uintptr_t)__executable_start) % (1 << FUNCTION_BITS);
    uint64_t *known = &recent[scatter(pair) >> (64 - RECENT_BITS)];
    if (*known != pair && sets) {
        *known = pair;
        add(sets->pairs, &sets->pair_count, pair);
    }
}

void __cyg_profile_func_exit(void *function, void *caller) {
    (void)function, (void)caller;
}
