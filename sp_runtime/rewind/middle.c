#include "sp_runtime/rewind/middle.h"

#include "sp_runtime/rewind/cuts.h"
#include "sp_runtime/rewind/input.h"
#include "sp_runtime/rewind/pages.h"
#include "sp_runtime/rewind/slots.h"
#include "sp_runtime/run.h"

#define LONGEST_INPUT (1U << 20)

/* A snapshot must stand for several times its own cost, which is this beyond its pages. */
#define SNAPSHOT_NS 15000
#define GAIN_PER_COST 3

/* Stops are set only for so many runs after one that was slow enough for a snapshot. */
#define RUNS_AFTER_SLOW 8

/* Snapshots are paid for with the time that they save, and with this part of all time, so that
 * where they save nothing they cost next to nothing. */
#define TIME_PER_ALLOWANCE 200
#define FIRST_CREDIT_NS 10000000
#define CREDIT_LIMIT_NS 100000000
#define DEBT_LIMIT_NS 1000000 /* A snapshot may seem dear only for having been preempted. */

static struct {
    uint64_t runs, first_ticks, first_ns;
    double ns_per_tick;
    int64_t credit_ns;
    uint32_t slow_runs_left;
    uint8_t *previous; /* The last input that had stops. */
    uint32_t previous_size;

    /* The run under way. Its times are as if it had run from the start. */
    const uint8_t *data;
    uint32_t size, shared; /* How much of it the previous input had too. */
    uint32_t stop, saved_reach;
    bool is_resumed, has_stops, may_cut;
    uint64_t began_ns, stopped_ns, saved_ns;
} * self;

void sp_middle_open(void) {
    self = sp_store_take(sizeof *self);
    self->previous = sp_store_take(LONGEST_INPUT);
    self->credit_ns = FIRST_CREDIT_NS;
    self->first_ticks = __builtin_ia32_rdtsc();
    self->first_ns = sp_now_ns();
    sp_cuts_open();
    sp_slots_open();
}

/* Every run is timed, and a system call would be a large part of a quick one. */
static uint64_t now_ns(void) {
    return (uint64_t)((double)(__builtin_ia32_rdtsc() - self->first_ticks) * self->ns_per_tick);
}

static void count_run(void) {
    if (!(self->runs & (self->runs - 1)))
        self->ns_per_tick = (double)(sp_now_ns() - self->first_ns) /
                            (double)(__builtin_ia32_rdtsc() - self->first_ticks + 1);
    self->runs++;
}

static void earn(int64_t ns) {
    int64_t sum = self->credit_ns + ns;
    self->credit_ns = sum > CREDIT_LIMIT_NS  ? CREDIT_LIMIT_NS
                      : sum < -DEBT_LIMIT_NS ? -DEBT_LIMIT_NS
                                             : sum;
}

static bool is_worth_a_snapshot(uint64_t ns) {
    return ns > GAIN_PER_COST * (SNAPSHOT_NS + sp_pages_cost_ns());
}

struct sp_tape sp_middle_choose(const uint8_t *data, uint32_t size, bool whole) {
    whole |= sp_cuts_want_whole() || size > LONGEST_INPUT;
    struct sp_slot slot = whole ? (struct sp_slot){0} : sp_slots_find(data, size);
    count_run();
    self->data = data;
    self->size = size;
    self->is_resumed = slot.tape.start;
    self->saved_ns = slot.elapsed_ns;
    self->saved_reach = slot.reach;
    self->has_stops = !whole && self->slow_runs_left && self->credit_ns > 0;
    if (self->has_stops) {
        self->shared =
            sp_common_prefix(self->previous, data, sp_at_most(size, self->previous_size));
        sp_copy(self->previous + self->shared, data + self->shared, size - self->shared);
        self->previous_size = size;
    }
    return slot.tape;
}

/* The next input will likely part from this one where this one parted from the last, or else add to
 * its end. On the way there, stops come ever closer together: a mutant that goes back by some
 * distance then finds a snapshot within a few times that. */
static bool set_stop(uint32_t passed) {
    uint32_t goal = self->shared > passed ? self->shared : self->size;
    self->has_stops &= self->credit_ns > 0 && goal > passed;
    self->stop = self->has_stops ? goal - (goal - passed) / 4 : SP_NO_STOP;
    sp_input_stop_at(self->stop, self->may_cut);
    return self->has_stops;
}

bool sp_middle_begin(uint64_t *skipped_ns) {
    *skipped_ns = self->saved_ns;
    self->began_ns = now_ns() - self->saved_ns;
    sp_rt.shared->work.rewinding.resumed += self->is_resumed;
    earn((int64_t)self->saved_ns);
    if (!self->has_stops)
        return false;
    /* An input that begins like a slow one is likely to read on past a cut. */
    self->may_cut = sp_cuts_allow(self->shared && self->slow_runs_left == RUNS_AFTER_SLOW);
    return set_stop(self->saved_reach);
}

struct sp_tape sp_middle_make_room(bool can_save) {
    uint32_t reach = sp_input_reading()->reach;
    self->stopped_ns = now_ns();
    bool is_wanted = can_save && reach > self->saved_reach && !sp_cuts_are_on_trial() &&
                     is_worth_a_snapshot(self->stopped_ns - self->began_ns - self->saved_ns);
    self->has_stops &= can_save;
    return is_wanted ? sp_slots_make_room(reach) : (struct sp_tape){0};
}

bool sp_middle_keep(const struct sp_tape *tape) {
    const struct sp_reading *reading = sp_input_reading();
    uint64_t elapsed_ns = self->stopped_ns - self->began_ns;
    if (tape && sp_slots_keep((struct sp_slot){*tape, reading->reach, elapsed_ns},
                              elapsed_ns - self->saved_ns, self->data, self->size, reading)) {
        self->saved_ns = elapsed_ns;
        self->saved_reach = reading->reach;
    }
    uint64_t cost_ns = now_ns() - self->stopped_ns;
    self->began_ns += cost_ns;
    earn(-(int64_t)cost_ns);
    return set_stop(self->stop);
}

enum sp_footing sp_middle_footing(void) {
    return sp_cuts_are_on_trial()                           ? SP_UNSOUND
           : sp_input_reading()->is_cut || self->is_resumed ? SP_IN_PARTS
                                                            : SP_REWOUND;
}

void sp_middle_end(void) {
    uint64_t ns = now_ns() - self->began_ns;
    if (is_worth_a_snapshot(ns))
        self->slow_runs_left = RUNS_AFTER_SLOW;
    else if (self->slow_runs_left)
        self->slow_runs_left--;
    earn((int64_t)ns / TIME_PER_ALLOWANCE);
}
