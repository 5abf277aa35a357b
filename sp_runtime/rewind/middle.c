#include "sp_runtime/rewind/middle.h"

#include "sp_runtime/rewind/input.h"
#include "sp_runtime/rewind/pages.h"
#include "sp_runtime/rewind/tally.h"
#include "sp_runtime/run.h"

#define SLOT_LIMIT 256
#define ARENA_BYTES (96U << 20)
#define SMALLEST_SLOT (ARENA_BYTES / SLOT_LIMIT)
#define LONGEST_INPUT (1U << 20)

/* A snapshot must stand for several times its own cost, which is this beyond its pages. */
#define SNAPSHOT_NS 20000
#define GAIN_PER_COST 3

/* Snapshots are paid for with the time that they save, and with this part of all time, so that
 * where they save nothing they cost next to nothing. */
#define TIME_PER_ALLOWANCE 200
#define CREDIT_LIMIT_NS 100000000

/* Of runs that are too quick for snapshots, one in so many is timed. */
#define RUNS_PER_TIMING 32
#define RUNS_REMEMBERED 16

/* So many runs may be put on trial; after that ever fewer, until one gives a verdict. */
#define FREE_TRIALS 16

struct slot {
    uint32_t input_size;
    struct sp_reading reading;
    uint64_t elapsed_ns, own_ns; /* From the start; from the snapshot before it. */
    uint64_t priority;           /* 0 for a free slot. */
};

enum trial { NO_TRIAL, TRYING_CUT, TRYING_WHOLE };

static struct {
    /* A slot's part of the arena holds the bytes that were read, and then the tape. */
    struct slot slots[SLOT_LIMIT];
    uint8_t *arena, *previous;
    uint32_t slot_size, slots_used, previous_size, generation;
    uint64_t evicted_priority;
    int64_t credit_ns;
    uint64_t runs, recent_ns, recent_bytes;

    /* The run under way. */
    const uint8_t *data;
    uint32_t size, shared; /* How much of it the previous input had too. */
    uint32_t stop, saved_reach;
    struct slot *origin, *filling;
    bool is_timed, wants_stops, may_cut;
    uint64_t began_ns, stopped_ns, saved_ns; /* As if it had run from the start. */

    enum trial trial;
    uint64_t trial_hash;
    uint32_t trial_reads;
} * self;

void sp_middle_open(void) {
    self = sp_store_zeroed(sizeof *self);
    self->arena = sp_store_take(ARENA_BYTES);
    self->previous = sp_store_take(LONGEST_INPUT);
    self->slot_size = SMALLEST_SLOT;
    self->credit_ns = CREDIT_LIMIT_NS / 100;
}

void sp_middle_forget(void) {
    self->slots_used = 0;
}

uint64_t sp_middle_worth_ns(void) {
    uint64_t total = 0;
    for (size_t i = 0; i < self->slots_used; i++)
        total += self->slots[i].own_ns;
    return total;
}

static uint8_t *room_of(const struct slot *slot) {
    return self->arena + (size_t)(slot - self->slots) * self->slot_size;
}

static uint32_t common_prefix(const uint8_t *a, const uint8_t *b, uint32_t size) {
    typedef uint64_t eight __attribute__((aligned(1), may_alias));
    uint32_t same = 0;
    while (same + 8 <= size && *(const eight *)(a + same) == *(const eight *)(b + same))
        same += 8;
    while (same < size && a[same] == b[same])
        same++;
    return same;
}

static bool serves(const struct slot *slot) {
    const struct sp_reading *reading = &slot->reading;
    return slot->priority && reading->reach <= self->size &&
           (!reading->knows_size || slot->input_size == self->size) &&
           (!reading->is_cut || sp_rt.shared->work.rewinding.cuts == SP_CUTS_SAFE) &&
           common_prefix(room_of(slot), self->data, reading->reach) == reading->reach;
}

static struct sp_tape tape_of(const struct slot *slot, uint32_t reach) {
    struct sp_tape tape = {room_of(slot), 0, self->slot_size};
    sp_tape_next(&tape, reach);
    return tape;
}

/* The fewest bytes whose running is worth a snapshot. */
static uint64_t stride(void) {
    uint64_t worth_ns = GAIN_PER_COST * (SNAPSHOT_NS + sp_pages_cost_ns());
    return 1 + worth_ns * self->recent_bytes / (self->recent_ns + 1);
}

static void compare_with_previous(void) {
    self->shared =
        common_prefix(self->previous, self->data, sp_at_most(self->size, self->previous_size));
    sp_copy(self->previous + self->shared, self->data + self->shared, self->size - self->shared);
    self->previous_size = self->size;
}

struct sp_tape sp_middle_choose(const uint8_t *data, uint32_t size, bool whole) {
    self->data = data;
    self->size = size;
    self->origin = NULL;
    self->wants_stops = self->is_timed = false;
    if (whole || self->trial == TRYING_WHOLE || size > LONGEST_INPUT)
        return (struct sp_tape){0};
    if (self->generation != sp_rt.shared->control.plan_generation)
        sp_middle_forget();
    self->generation = sp_rt.shared->control.plan_generation;
    for (struct slot *slot = self->slots; slot < self->slots + self->slots_used; slot++)
        if ((!self->origin || slot->elapsed_ns > self->origin->elapsed_ns) && serves(slot))
            self->origin = slot;
    self->wants_stops = self->recent_ns && self->credit_ns > 0 && size >= stride();
    self->is_timed = self->runs++ % RUNS_PER_TIMING == 0 || self->wants_stops || self->origin;
    if (self->wants_stops)
        compare_with_previous();
    return self->origin ? tape_of(self->origin, self->origin->reading.reach) : (struct sp_tape){0};
}

/* The next input will likely part from this one where this one parted from the last, or else add to
 * its end. On the way there, stops come ever closer together: a mutant that goes back by some
 * distance then finds a snapshot within a few times that. */
static bool set_stop(uint32_t passed) {
    uint64_t step = stride();
    uint32_t goal = self->shared >= passed + step ? self->shared : self->size;
    bool has_stop = self->wants_stops && self->credit_ns > 0 && goal >= passed + step;
    uint32_t rest = (goal - passed) / 4;
    self->stop = !has_stop ? SP_NO_STOP : rest >= step ? goal - rest : goal;
    sp_input_stop_at(self->stop, self->may_cut);
    return has_stop;
}

static void earn(int64_t ns) {
    self->credit_ns =
        self->credit_ns + ns < CREDIT_LIMIT_NS ? self->credit_ns + ns : CREDIT_LIMIT_NS;
}

static bool may_try_cuts(struct sp_rewinding *rewinding) {
    uint32_t chance = ++rewinding->cut_chances;
    return chance <= FREE_TRIALS || !(chance & (chance - 1));
}

bool sp_middle_begin(uint64_t *skipped_ns) {
    struct sp_rewinding *rewinding = &sp_rt.shared->work.rewinding;
    struct slot *origin = self->origin;
    *skipped_ns = self->saved_ns = origin ? origin->elapsed_ns : 0;
    self->saved_reach = origin ? origin->reading.reach : 0;
    if (self->is_timed)
        self->began_ns = sp_now_ns() - *skipped_ns;
    if (origin) {
        origin->priority = self->evicted_priority + origin->own_ns + 1;
        earn((int64_t)origin->elapsed_ns);
        rewinding->resumed++;
    }
    if (!self->wants_stops)
        return false;
    if (rewinding->cuts == SP_CUTS_UNTRIED && may_try_cuts(rewinding))
        self->trial = TRYING_CUT;
    self->may_cut = rewinding->cuts == SP_CUTS_SAFE || self->trial == TRYING_CUT;
    return set_stop(self->saved_reach);
}

/* Greedy-dual: what took long to reach outlasts what did not, and all that is unused ages. */
static struct slot *find_victim(void) {
    if (self->slots_used < ARENA_BYTES / self->slot_size)
        return &self->slots[self->slots_used++];
    struct slot *victim = self->slots;
    for (struct slot *slot = self->slots; slot < self->slots + self->slots_used; slot++)
        if (slot->priority < victim->priority)
            victim = slot;
    self->evicted_priority = victim->priority ? victim->priority : self->evicted_priority;
    return victim;
}

struct sp_tape sp_middle_make_room(bool can_save) {
    const struct sp_reading *reading = sp_input_reading();
    self->stopped_ns = sp_now_ns();
    self->filling = NULL;
    bool is_worth_it =
        self->stopped_ns - self->began_ns - self->saved_ns > SNAPSHOT_NS + sp_pages_cost_ns();
    if (!can_save || !is_worth_it || reading->reach <= self->saved_reach ||
        sp_middle_footing() == SP_UNSOUND)
        return (struct sp_tape){0};
    self->filling = find_victim();
    *self->filling = (struct slot){0};
    return tape_of(self->filling, reading->reach);
}

static void grow_slots(size_t needed) {
    sp_middle_forget();
    while (self->slot_size < needed && self->slot_size < ARENA_BYTES / 2)
        self->slot_size *= 2;
}

bool sp_middle_keep(const struct sp_tape *tape) {
    const struct sp_reading *reading = sp_input_reading();
    struct slot *slot = self->filling;
    if (tape && tape->at > tape->size) {
        grow_slots(tape->at);
    } else if (tape) {
        uint64_t elapsed_ns = self->stopped_ns - self->began_ns,
                 own_ns = elapsed_ns - self->saved_ns;
        *slot = (struct slot){self->size, *reading, elapsed_ns, own_ns,
                              self->evicted_priority + own_ns + 1};
        sp_copy(room_of(slot), self->data, reading->reach);
        self->saved_ns = elapsed_ns;
        self->saved_reach = reading->reach;
    }
    uint64_t cost_ns = sp_now_ns() - self->stopped_ns;
    self->began_ns += cost_ns;
    earn(-(int64_t)cost_ns);
    return set_stop(self->stop);
}

enum sp_footing sp_middle_footing(void) {
    bool is_cut = sp_input_reading()->is_cut;
    return is_cut && self->trial == TRYING_CUT ? SP_UNSOUND
           : is_cut || self->origin            ? SP_IN_PARTS
                                               : SP_REWOUND;
}

/* The same counts prove nothing unless the cuts made for more reads. */
static void give_verdict(uint64_t hash) {
    struct sp_rewinding *rewinding = &sp_rt.shared->work.rewinding;
    if (hash != self->trial_hash)
        rewinding->cuts = SP_CUTS_SHOW;
    else if (self->trial_reads > sp_input_reading()->reads)
        rewinding->cuts = SP_CUTS_SAFE;
}

bool sp_middle_may_commit(const struct sp_call *call) {
    bool counts = sp_middle_footing() != SP_UNSOUND;
    if (!counts || self->trial == TRYING_WHOLE) {
        uint64_t hash = sp_tally_hash() + sp_mix(call->number) + call->arg[0];
        if (counts)
            give_verdict(hash);
        self->trial_hash = hash;
        self->trial_reads = sp_input_reading()->reads;
    }
    self->trial = counts ? NO_TRIAL : TRYING_WHOLE;
    return counts;
}

void sp_middle_end(void) {
    if (!self->is_timed)
        return;
    uint64_t ns = sp_now_ns() - self->began_ns;
    self->recent_ns += ns - self->recent_ns / RUNS_REMEMBERED;
    self->recent_bytes += self->size - self->recent_bytes / RUNS_REMEMBERED;
    earn((int64_t)(ns * (self->wants_stops || self->origin ? 1 : RUNS_PER_TIMING)) /
         TIME_PER_ALLOWANCE);
}
