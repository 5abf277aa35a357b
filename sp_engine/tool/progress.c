#include "sp_engine/tool/progress.h"

#include "sp_base/alloc.h"
#include "sp_base/monotonic.h"

#include <stdatomic.h>

#define LEAST_GAP_NS (2 * NS_PER_SECOND)
#define LONGEST_GAP_NS (60 * NS_PER_SECOND)
/* The gaps grow with the time spent, so that the log of a long job stays short. */
#define GAP_DIVISOR 10

struct progress progress_begin(FILE *out, size_t total) {
    fflush(stdout); /* The line that says what is beginning. */
    struct progress progress = progress_begin_work(out, NULL);
    progress.total = total;
    return progress;
}

struct progress progress_begin_work(FILE *out, const char *work) {
    uint64_t now = monotonic_ns();
    return (struct progress){out, work, .began_ns = now, .shown_ns = now};
}

static void show(const struct progress *progress, unsigned seconds) {
    size_t done = progress->done;
    if (!progress->work)
        fprintf(progress->out, "    Ran %zu of %zu inputs in %u s.\n", done, progress->total,
                seconds);
    else if (progress->bytes_left)
        fprintf(progress->out, "    %s: %u s and %zu runs so far, %zu bytes left.\n",
                progress->work, seconds, done, progress->bytes_left);
    else if (done > 1)
        fprintf(progress->out, "    %s: %u s and %zu runs so far.\n", progress->work, seconds,
                done);
    else
        fprintf(progress->out, "    %s: %u s so far.\n", progress->work, seconds);
    fflush(progress->out);
}

void progress_add(struct progress *progress, size_t runs) {
    if (!progress || !progress->out)
        return;
    progress->done += runs;
    uint64_t shown_ns = progress->shown_ns, now = monotonic_ns();
    uint64_t spent_ns = now - progress->began_ns;
    uint64_t gap_ns = MIN(MAX(spent_ns / GAP_DIVISOR, LEAST_GAP_NS), LONGEST_GAP_NS);
    /* Of several processes that find a line due, one prints it. */
    if (now - shown_ns >= gap_ns &&
        atomic_compare_exchange_strong(&progress->shown_ns, &shown_ns, now))
        show(progress, (unsigned)(spent_ns / NS_PER_SECOND));
}

static void beat(void *progress, size_t runs) {
    progress_add(progress, runs);
}

struct exec_pulse progress_pulse(struct progress *progress) {
    return (struct exec_pulse){beat, progress};
}
