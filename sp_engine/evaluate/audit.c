/* A program that seeds itself from the clock or from random bytes does so once for each snapshot,
 * so its rewound runs agree with each other and not with fresh ones. That must not cost it its
 * speed. Hence a difference counts against rewinding only if new snapshots show it too, or if the
 * program has never been seen to vary. And any run may be stalled, which a loop that waits for the
 * clock will show: so a difference in counts alone must come again to count at all. */
#include "sp_engine/evaluate/audit.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"

#include <time.h>

/* So many fresh processes must agree, and so many snapshots disagree with them. */
#define OPINIONS 8

/* So many more fresh runs must repeat their earlier results before a program is held never to vary.
 */
#define WITNESSES 32

/* How a run ended and what it covered. */
struct print {
    uint64_t stable; /* By the classes of the stable counters. */
    uint64_t path;   /* By which of them are not zero. */
    uint64_t exact;
    bool is_void; /* It timed out, or the campaign is stopping. */
};

struct audit {
    struct executor *executor;
    struct clock *clock;
    const struct coverage *coverage;
    exec_callback *on_fault;
    void *context;
    struct print heard;
    bool varies;
    /* Inputs that were run fresh earlier, and what they gave then. */
    struct witness {
        struct bytes input;
        uint64_t exact;
    } witnesses[WITNESSES];
    size_t checks;
};

struct audit *audit_new(struct executor *executor, struct clock *clock,
                        const struct coverage *coverage, exec_callback *on_fault, void *context) {
    struct audit *audit = xcalloc(1, sizeof *audit);
    *audit = (struct audit){executor, clock, coverage, on_fault, .context = context};
    return audit;
}

void audit_free(struct audit *audit) {
    for (size_t i = 0; audit && i < WITNESSES; i++)
        free((void *)audit->witnesses[i].input.data);
    free(audit);
}

static struct print print_of(const struct audit *audit, const struct exec_result *run) {
    uint64_t ending = (uint64_t)run->outcome << 8 | (uint64_t)run->exit_code;
    struct print print = {coverage_signature(audit->coverage, run->hits, run->hit_count) + ending,
                          ending, ending, run->outcome == EXEC_TIMEOUT};
    for (const uint32_t *hit = run->hits; hit < run->hits + run->hit_count; hit++) {
        print.exact += sp_mix(*hit);
        if (!coverage_is_unstable(audit->coverage, sp_hit_index(*hit)))
            print.path += sp_mix(sp_hit(sp_hit_index(*hit), 1));
    }
    return print;
}

static bool hear(void *context, const struct exec_result *run) {
    struct audit *audit = context;
    audit->heard = print_of(audit, run);
    coverage_tell(audit->coverage, audit->executor, run->hits, run->hit_count);
    return run->outcome == EXEC_OK || audit->on_fault(audit->context, run);
}

/* Returns the print of the last run. */
static struct print run(struct audit *audit, struct bytes input, unsigned flags) {
    /* The first run from a new snapshot has not been rewound. */
    for (int times = flags & EXEC_NEW_SNAPSHOT ? 3 : 1; times; times--) {
        audit->heard = (struct print){.is_void = true};
        exec_add(audit->executor, input);
        size_t runs =
            exec_run(audit->executor, EXEC_REPORT_ALL | EXEC_PATIENT | flags, hear, audit);
        clock_count(audit->clock, runs, runs * input.size);
        flags &= ~EXEC_NEW_SNAPSHOT;
    }
    return audit->heard;
}

static bool differs(struct print print, struct print fresh) {
    return !print.is_void && print.stable != fresh.stable;
}

static bool fresh_runs_agree(struct audit *audit, struct bytes input, struct print first) {
    for (int i = 1; i < OPINIONS; i++) {
        struct print again = run(audit, input, EXEC_FORKED);
        audit->varies |= !again.is_void && again.exact != first.exact;
        if (again.is_void || again.stable != first.stable)
            return false;
    }
    return true;
}

static bool new_snapshots_differ(struct audit *audit, struct bytes input, struct print fresh) {
    for (int i = 0; i < OPINIONS; i++)
        if (!differs(run(audit, input, EXEC_NEW_SNAPSHOT | EXEC_WHOLE), fresh))
            return false;
    return fresh_runs_agree(audit, input, fresh);
}

/* The usual seed is the time in seconds. This waits for the next one at most twice in a campaign.
 */
static bool has_ever_varied(struct audit *audit) {
    struct timespec now;
    if (!audit->varies && clock_gettime(CLOCK_REALTIME, &now) == 0)
        clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME,
                        &(struct timespec){now.tv_sec + 1, 20 * NS_PER_MS}, NULL);
    for (size_t i = 0; i < WITNESSES && !audit->varies; i++) {
        const struct witness *witness = &audit->witnesses[i % audit->checks];
        struct print again = run(audit, witness->input, EXEC_FORKED);
        audit->varies = !again.is_void && again.exact != witness->exact;
    }
    return audit->varies;
}

static void keep_witness(struct audit *audit, struct bytes input, struct print fresh) {
    struct witness *witness = &audit->witnesses[audit->checks++ % WITNESSES];
    free((void *)witness->input.data);
    *witness = (struct witness){{xmemdup(input.data, input.size), input.size}, fresh.exact};
}

static enum audit_finding limit(struct audit *audit, enum rewind_setting most) {
    note("%s is turned off: an input took another path that way than in a fresh process.",
         most == REWIND_OFF ? "Rewinding" : "Going on from the middle of runs");
    exec_limit_rewinding(audit->executor, most);
    return AUDIT_MISLED;
}

enum audit_finding audit_check(struct audit *audit, const struct exec_result *claim) {
    struct bytes input = claim->input;
    struct print fresh = run(audit, input, EXEC_FORKED);
    if (fresh.is_void)
        return AUDIT_AGREED;
    keep_witness(audit, input, fresh);
    struct print claimed = print_of(audit, claim);
    if (!differs(claimed, fresh))
        return AUDIT_AGREED;
    if (!fresh_runs_agree(audit, input, fresh))
        return AUDIT_VARIES;
    /* Runs that were made before the last verdict add nothing to it. */
    enum rewind_setting setting = exec_rewind_setting(audit->executor);
    if (setting <= REWIND_OFF || (claim->in_parts && setting == REWIND_TO_START))
        return AUDIT_MISLED;
    bool comes_again = differs(run(audit, input, EXEC_WHOLE), fresh);
    bool blames_parts = claim->in_parts && !comes_again;
    if (blames_parts && differs(run(audit, input, 0), fresh))
        return limit(audit, REWIND_TO_START);
    if (!blames_parts && new_snapshots_differ(audit, input, fresh))
        return limit(audit, REWIND_OFF);
    if ((!comes_again && claimed.path == fresh.path) || has_ever_varied(audit))
        return AUDIT_VARIES;
    return limit(audit, blames_parts ? REWIND_TO_START : REWIND_OFF);
}
