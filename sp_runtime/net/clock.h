/* clock.h: the server's clocks and its random bytes. Both begin alike in every start, unless the
 * user has asked for real ones. Time passes only as it is read, and when the director moves it. */
#ifndef SP_RUNTIME_NET_CLOCK_H
#define SP_RUNTIME_NET_CLOCK_H

#include "sp_runtime/net/serve.h"

#include <time.h>

#define SP_FOREVER UINT64_MAX
#define SP_MS UINT64_C(1000000)
#define SP_SECOND (1000 * SP_MS)

void sp_clock_open(void);

/* In nanoseconds, by the monotonic clock. */
uint64_t sp_clock_now(void);
void sp_clock_move_to(uint64_t ns);

/* Each gives SP_FOREVER for NULL, and for centuries. */
uint64_t sp_span_of(const struct timespec *span);
uint64_t sp_span_of_micros(const struct timeval *span);
uint64_t sp_span_until(int clock, const struct timespec *moment);

static inline struct timespec sp_timespec_of(uint64_t ns) {
    return (struct timespec){(time_t)(ns / SP_SECOND), (long)(ns % SP_SECOND)};
}

static inline struct timeval sp_timeval_of(uint64_t ns) {
    return (struct timeval){(time_t)(ns / SP_SECOND), (long)(ns % SP_SECOND / 1000)};
}

long sp_random_bytes(void *out, size_t size);

long sp_clock_serve(struct sp_call *call);

#endif
