/* One real state among variables that differ from run to run of one input: the
 * time, the process id, an address, and a count of earlier runs. */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "../challenges/hint.h"

enum { STAGES = 14, EVENTS = 8, FINISHED = 10 };

static const uint8_t after[STAGES][EVENTS] = {
    {0, 0, 0, 3, 0, 0, 0, 0},   {0, 0, 0, 0, 12, 0, 0, 0},  {9, 0, 8, 12, 1, 0, 3, 1},
    {8, 0, 0, 0, 0, 0, 0, 0},   {2, 1, 3, 3, 12, 0, 12, 8}, {8, 3, 8, 3, 8, 8, 3, 11},
    {1, 1, 1, 1, 3, 13, 1, 0},  {3, 3, 5, 0, 0, 3, 0, 3},   {0, 0, 0, 0, 0, 0, 1, 0},
    {10, 1, 1, 12, 1, 8, 8, 3}, {3, 8, 3, 3, 3, 12, 8, 3},  {6, 8, 0, 0, 0, 3, 3, 3},
    {7, 3, 0, 3, 3, 3, 3, 3},   {1, 1, 8, 3, 3, 4, 1, 3},
};

struct job {
    long started;
    int owner;
    uint64_t handle;
    unsigned serial;
    int stage;
};

static unsigned jobs_so_far;
static struct job *volatile current;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    struct job *job = malloc(sizeof *job);
    if (!job)
        return 0;
    current = job;
    job->started = now.tv_sec * 1000000000L + now.tv_nsec;
    job->owner = getpid();
    job->handle = (uintptr_t)job / 16;
    job->serial = jobs_so_far++;
    job->stage = 0;
    for (size_t i = 0; i < size && i < 256; i++) {
        job->stage = after[job->stage][data[i] % EVENTS];
        HINT(IJON_SET(job->stage));
        if (job->stage == FINISHED)
            abort();
    }
    free(job);
    return 0;
}
