#include "sp_engine/tool/progress.h"

#include "sp_base/alloc.h"
#include "sp_base/monotonic.h"

#include <stdio.h>

#define LEAST_GAP_NS (2 * NS_PER_SECOND)
#define LONGEST_GAP_NS (60 * NS_PER_SECOND)
/* The gaps grow with the time spent, so that the log of a long job stays short. */
#define GAP_DIVISOR 10

struct progress progress_begin(size_t total) {
    fflush(stdout); /* The line that says what is beginning. */
    uint64_t now = monotonic_ns();
    return (struct progress){.total = total, .began_ns = now, .shown_ns = now};
}

void progress_add(struct progress *progress, size_t done) {
    if (!progress)
        return;
    progress->done += done;
    uint64_t now = monotonic_ns(), spent_ns = now - progress->began_ns;
    if (now - progress->shown_ns < MIN(MAX(spent_ns / GAP_DIVISOR, LEAST_GAP_NS), LONGEST_GAP_NS))
        return;
    progress->shown_ns = now;
    printf("    Ran %zu of %zu inputs in %u s.\n", progress->done, progress->total,
           (unsigned)(spent_ns / NS_PER_SECOND));
    fflush(stdout);
}
