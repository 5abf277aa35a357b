/* Built without instrumentation, so that no fuzzer learns anything from it. */
#include "tally.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LONGEST_RUN = 4, HISTORY_STEP = 1 << 14, HISTORY_ROWS = 1 << 16, SEEN_BITS = 24 };

/* experimental/yard/meters.py reads this layout. */
struct counts {
    uint64_t executions;
    uint64_t chains; /* Executions in which the whole hash chain succeeded. */
    uint64_t runs[LONGEST_RUN], sized_runs[LONGEST_RUN];
};

static struct tally {
    struct counts now;
    /* Row n is `now` after n * HISTORY_STEP executions, to compare fuzzers at equal effort. */
    struct counts history[HISTORY_ROWS];
    uint64_t seen_count, seen[1 << SEEN_BITS];
} * tally;

/* HashSequenceStart, SequenceUpdate, SequenceComplete. Other commands may lie between them. */
static const uint32_t chain[] = {0x186, 0x15c, 0x13e};
static unsigned chain_progress;

static struct { uint32_t code, size; } recent[LONGEST_RUN]; /* Newest first. */
static unsigned run_length;

void tally_open(void) {
    const char *path = getenv("TPM_TALLY");
    if (!path)
        return;
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    if (fd < 0 || ftruncate(fd, sizeof *tally) != 0 ||
        (tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) ==
            MAP_FAILED) {
        perror(path);
        exit(1);
    }
    close(fd);
}

void tally_input(void) {
    if (!tally)
        return;
    uint64_t done = tally->now.executions;
    if (done % HISTORY_STEP == 0 && done / HISTORY_STEP < HISTORY_ROWS)
        tally->history[done / HISTORY_STEP] = tally->now;
    tally->now.executions++;
    run_length = chain_progress = 0;
}

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 29;
}

/* Once the set is three quarters full (12 million runs), the counts stop rising. */
static bool is_new(uint64_t hash) {
    const uint64_t mask = (1 << SEEN_BITS) - 1;
    uint64_t slot = hash >> (64 - SEEN_BITS);
    hash |= 1;
    while (tally->seen[slot] && tally->seen[slot] != hash)
        slot = (slot + 1) & mask;
    if (tally->seen[slot] || tally->seen_count > mask / 4 * 3)
        return false;
    tally->seen[slot] = hash;
    tally->seen_count++;
    return true;
}

void tally_success(uint32_t code, uint32_t size) {
    if (!tally)
        return;
    const unsigned chain_length = sizeof chain / sizeof *chain;
    if (chain_progress < chain_length && code == chain[chain_progress])
        tally->now.chains += ++chain_progress == chain_length;

    memmove(recent + 1, recent, sizeof recent - sizeof *recent);
    recent[0].code = code;
    recent[0].size = size;
    run_length += run_length < LONGEST_RUN;

    uint64_t plain = mix(0, 1), sized = mix(0, 2);
    for (unsigned i = 0; i < run_length; i++) {
        plain = mix(plain, recent[i].code);
        sized = mix(sized, (uint64_t)recent[i].size << 32 | recent[i].code);
        tally->now.runs[i] += is_new(plain);
        tally->now.sized_runs[i] += is_new(sized);
    }
}

void tally_failure(void) {
    run_length = 0;
}
