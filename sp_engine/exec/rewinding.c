#include "sp_engine/exec/rewinding.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"

#include <stdio.h>

/* Each rewound run saves about a fork. A new process that rewinds costs about this many, so where
 * most runs crash or meet an obstacle, forking is quicker. */
#define FORKS_PER_BIRTH 6
#define FIRST_CREDIT (4 * FORKS_PER_BIRTH)
#define CREDIT_LIMIT (100 * FORKS_PER_BIRTH)

/* Other inputs may fare better, so it is tried again, ever more seldom. */
#define SHORTEST_REST 256
#define LONGEST_REST 65536

#define FALSE_CRASH_LIMIT 3
#define LONGEST_START_UP_MS 3600000

static const char *const obstacles[SP_OBSTACLES] = {
    [SP_OBSTACLE_THREAD] = "it starts a thread",
    [SP_OBSTACLE_CHILD] = "it starts another process",
    [SP_OBSTACLE_SIGNAL] = "it sends or handles a signal, or sets a timer",
    [SP_OBSTACLE_CALL] = "it makes a system call that cannot be undone, number",
    [SP_OBSTACLE_MAPPING] = "it changes a mapping that cannot be made again",
    [SP_OBSTACLE_MEMORY] = "it writes too much memory, or the machine is short of it",
    [SP_OBSTACLE_NO_INPUT] = "it exits before it uses its input",
    [SP_OBSTACLE_CPU] = "that needs x86-64",
    [SP_OBSTACLE_DISPATCH] = "that needs syscall user dispatch (Linux 5.11), which is refused here",
    [SP_OBSTACLE_PROC] = "that needs /proc/self/pagemap and maps, which cannot be read here",
    [SP_OBSTACLE_ROOM] = "the limit on address space ('ulimit -v') leaves no room for that",
    [SP_OBSTACLE_VAST] = "with gigabytes mapped, as under MSan, that needs Linux 6.7",
};

struct rewinding rewinding_start(enum rewind_setting setting, struct exec_info *info) {
    return (struct rewinding){
        .setting = setting, .info = info, .credit = FIRST_CREDIT, .next_rest = SHORTEST_REST};
}

uint32_t rewinding_flags(const struct rewinding *rewinding) {
    if (rewinding->setting <= REWIND_OFF || rewinding->rest)
        return 0;
    return SP_RUN_REWIND | (rewinding->setting == REWIND_TO_START ? SP_RUN_WHOLE : 0);
}

void rewinding_limit(struct rewinding *rewinding, enum rewind_setting most) {
    rewinding->setting = MIN(rewinding->setting, most);
    rewinding->info->rewinds &= most > REWIND_OFF;
}

static void tell_why_not(struct rewinding *rewinding, const struct sp_rewinding *counts) {
    if (rewinding->told_why_not || !counts->obstacle || counts->obstacle >= SP_OBSTACLES)
        return;
    rewinding->told_why_not = true;
    char call[8] = "";
    if (counts->obstacle == SP_OBSTACLE_CALL)
        snprintf(call, sizeof call, " %u", counts->call);
    note("%s forked, which is slower, as the target cannot be rewound: %s%s.",
         rewinding->info->rewound_runs ? "Many inputs are" : "Each input is",
         obstacles[counts->obstacle], call);
}

static void begin_rest(struct rewinding *rewinding) {
    rewinding->rest = rewinding->next_rest;
    rewinding->next_rest = MIN(2 * rewinding->next_rest, LONGEST_REST);
    rewinding->credit = FIRST_CREDIT / 2;
    rewinding->info->rewinds = false;
}

/* The counts begin again after the target has overwritten them. */
static uint64_t rise(uint64_t before, uint64_t now, uint32_t most) {
    return now > before ? MIN(now - before, most) : 0;
}

void rewinding_account(struct rewinding *rewinding, struct sp_rewinding *counts, uint32_t runs) {
    struct sp_rewinding now = *counts, before = rewinding->last;
    struct exec_info *info = rewinding->info;
    uint64_t rewound = rise(before.runs, now.runs, runs);
    rewinding->last = now;
    counts->obstacle = SP_NO_OBSTACLE;
    info->rewound_runs += rewound;
    info->resumed_runs += rise(before.resumed, now.resumed, runs);
    info->start_up_ms =
        MAX(info->start_up_ms, MIN(now.start_up_ns / NS_PER_MS, LONGEST_START_UP_MS));
    if (rewinding->setting <= REWIND_OFF || info->persistent) {
        info->rewinds = false;
        return;
    }
    info->rewinds |= rewound > 0;
    rewinding->rest -= MIN(rewinding->rest, runs);
    rewinding->credit +=
        (int64_t)rewound -
        FORKS_PER_BIRTH * (int64_t)rise(before.births, now.births, EXEC_BATCH_LIMIT);
    if (rewinding->credit >= CREDIT_LIMIT) {
        rewinding->credit = CREDIT_LIMIT;
        rewinding->next_rest = SHORTEST_REST;
    }
    bool is_lasting = now.obstacle >= SP_OBSTACLE_CPU && now.obstacle < SP_OBSTACLES;
    if (is_lasting || rewinding->credit < 0)
        tell_why_not(rewinding, &now);
    if (is_lasting)
        rewinding_limit(rewinding, REWIND_OFF);
    else if (rewinding->credit < 0)
        begin_rest(rewinding);
}

void rewinding_excuse_birth(struct rewinding *rewinding) {
    rewinding->credit += FORKS_PER_BIRTH;
}

void rewinding_count_false_crash(struct rewinding *rewinding) {
    if (++rewinding->false_crashes != FALSE_CRASH_LIMIT || rewinding->setting <= REWIND_OFF)
        return;
    note("Rewinding is turned off: inputs that crashed when rewound did not in a fresh process.");
    rewinding_limit(rewinding, REWIND_OFF);
}
