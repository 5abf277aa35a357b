#include "sp_runtime/net/clock.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/vdso.h"

#include <sys/resource.h>
#include <sys/times.h>

#define FIRST_UPTIME (1000 * SP_SECOND)
#define FIRST_DATE (UINT64_C(1767225600) * SP_SECOND) /* The start of 2026. */
#define LONGEST_SPAN_S (UINT64_C(1) << 32)

/* So that a loop which waits for the clock comes to an end. */
#define READING_NS 1000
#define NS_PER_TICK (10 * SP_MS)

static struct {
    uint64_t passed_ns, busy_ns; /* In waits, and in readings. */
    uint64_t date_ns;            /* The wall clock less the monotonic one. */
    uint64_t draws;
} world;

static bool is_real(void) {
    return sp_rt.shared->control.real_chance;
}

static uint64_t kernel_ns(int clock) {
    struct timespec now = {0};
    SP_RAW(clock_gettime, clock, &now);
    return sp_span_of(&now);
}

uint64_t sp_clock_now(void) {
    return world.passed_ns +
           (is_real() ? kernel_ns(CLOCK_MONOTONIC) : FIRST_UPTIME + world.busy_ns);
}

void sp_clock_move_to(uint64_t ns) {
    uint64_t now = sp_clock_now();
    world.passed_ns += ns > now ? ns - now : 0;
}

static uint64_t read_clock(int clock) {
    world.busy_ns += READING_NS;
    if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
        return world.busy_ns;
    bool is_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
                   clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
    return sp_clock_now() + (is_date ? world.date_ns : 0);
}

uint64_t sp_span_of(const struct timespec *span) {
    return !span || (uint64_t)span->tv_sec > LONGEST_SPAN_S
               ? SP_FOREVER
               : (uint64_t)span->tv_sec * SP_SECOND + (uint32_t)span->tv_nsec;
}

uint64_t sp_span_of_micros(const struct timeval *span) {
    return span ? sp_span_of(&(struct timespec){span->tv_sec + span->tv_usec / 1000000,
                                                span->tv_usec % 1000000 * 1000})
                : SP_FOREVER;
}

uint64_t sp_span_until(int clock, const struct timespec *moment) {
    uint64_t then = sp_span_of(moment), now = read_clock(clock);
    return then == SP_FOREVER ? then : then > now ? then - now : 0;
}

long sp_random_bytes(void *out, size_t size) {
    if (is_real())
        return SP_RAW(getrandom, out, size);
    size = sp_least(size, 1 << 20);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = sp_mix(sp_mix(++world.draws));
        sp_copy((uint8_t *)out + at, &word, sp_least(sizeof word, size - at));
    }
    return (long)size;
}

static long get_time(int clock, struct timespec *now) {
    *now = sp_timespec_of(read_clock(clock));
    return 0;
}

static long get_time_of_day(struct timeval *now, int *zone) {
    if (now)
        *now = sp_timeval_of(read_clock(CLOCK_REALTIME));
    if (zone)
        zone[0] = zone[1] = 0;
    return 0;
}

static long get_seconds(time_t *now) {
    time_t seconds = (time_t)(read_clock(CLOCK_REALTIME) / SP_SECOND);
    if (now)
        *now = seconds;
    return seconds;
}

/* libc calls these three without entering the kernel. Real time must be read inside the gate. */
static long quick_time(int clock, struct timespec *now) {
    return is_real() ? SP_RAW(clock_gettime, clock, now) : get_time(clock, now);
}

static long quick_time_of_day(struct timeval *now, int *zone) {
    return is_real() ? SP_RAW(gettimeofday, now, zone) : get_time_of_day(now, zone);
}

static long quick_seconds(time_t *now) {
    return is_real() ? SP_RAW(time, now) : get_seconds(now);
}

static long quick_random(void *out, size_t size) {
    return SP_RAW(getrandom, out, size);
}

void sp_clock_open(void) {
    static const struct sp_stand_in stand_ins[] = {
        {"__vdso_clock_gettime", (void (*)(void))quick_time},
        {"__vdso_gettimeofday", (void (*)(void))quick_time_of_day},
        {"__vdso_time", (void (*)(void))quick_seconds},
        {"__vdso_getrandom", (void (*)(void))quick_random},
        {0},
    };
    sp_baton_carry(&world, sizeof world, NULL);
    world.date_ns = (is_real() ? kernel_ns(CLOCK_REALTIME) : FIRST_DATE) - sp_clock_now();
    sp_rt.shared->work.net.clock_is_real = !sp_vdso_replace(stand_ins);
}

static long get_usage(struct rusage *usage) {
    sp_zero(usage, sizeof *usage);
    usage->ru_utime = sp_timeval_of(read_clock(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}

static long get_ticks(struct tms *ticks) {
    if (ticks)
        *ticks = (struct tms){.tms_utime = (clock_t)(world.busy_ns / NS_PER_TICK)};
    return (long)(read_clock(CLOCK_MONOTONIC) / NS_PER_TICK);
}

long sp_clock_serve(struct sp_call *call) {
    switch (call->number) {
    case SYS_clock_gettime:
        return get_time((int)call->arg[0], SP_ARG(1));
    case SYS_gettimeofday:
        return get_time_of_day(SP_ARG(0), SP_ARG(1));
    case SYS_time:
        return get_seconds(SP_ARG(0));
    case SYS_getrusage:
        return get_usage(SP_ARG(1));
    case SYS_times:
        return get_ticks(SP_ARG(0));
    case SYS_getrandom:
        return sp_random_bytes(SP_ARG(0), call->arg[1]);
    case SYS_settimeofday:
    case SYS_clock_settime:
    case SYS_adjtimex:
    case SYS_clock_adjtime:
        return 0; /* A time server must not set the machine's clock. */
    default:
        return SP_NOT_MINE;
    }
}
