/* Eviction is greedy-dual: what took long to reach outlasts what did not, and all that goes unused
 * ages. */
#include "sp_runtime/rewind/slots.h"

#define SLOT_LIMIT 256
#define ARENA_BYTES (96U << 20)
#define ANY_SIZE UINT32_MAX

/* Its part of the arena holds the bytes that were read, and then the tape. */
struct entry {
    uint64_t plan;
    uint64_t priority; /* 0 for an empty one. */
    uint64_t elapsed_ns, own_ns;
    uint32_t reach, input_size;
    bool is_cut;
};

static struct {
    uint8_t *arena;
    uint32_t slot_size, count;
    uint32_t plan_generation;
    uint64_t plan; /* Its hash: a feedback's plan comes back at each of its turns. */
    uint64_t evicted_priority;
    struct entry *filling, entries[SLOT_LIMIT];
} * self;

static void hash_plan(void) {
    const struct sp_control *control = &sp_rt.shared->control;
    self->plan_generation = control->plan_generation;
    self->plan = 0;
    for (size_t i = 0; i < sizeof control->plan; i++)
        self->plan = sp_mix(self->plan + ((const uint8_t *)&control->plan)[i] + 1);
    for (const struct sp_armed_site *armed = control->armed;
         armed < control->armed + control->armed_count; armed++)
        self->plan = sp_mix(self->plan + ((uint64_t)armed->variable << 32 | armed->site));
}

void sp_slots_open(void) {
    self = sp_store_take(sizeof *self);
    self->arena = sp_store_take(ARENA_BYTES);
    self->slot_size = ARENA_BYTES / SLOT_LIMIT;
    hash_plan();
}

void sp_slots_forget(void) {
    self->count = 0;
}

uint64_t sp_slots_worth_ns(void) {
    uint64_t total = 0;
    for (size_t i = 0; i < self->count; i++)
        total += self->entries[i].own_ns;
    return total;
}

static uint8_t *room_of(const struct entry *entry) {
    return self->arena + (size_t)(entry - self->entries) * self->slot_size;
}

static struct sp_tape tape_of(const struct entry *entry, uint32_t reach) {
    struct sp_tape tape = {room_of(entry), 0, self->slot_size};
    sp_tape_next(&tape, reach);
    return tape;
}

static bool serves(const struct entry *entry, const uint8_t *data, uint32_t size) {
    return entry->plan == self->plan && entry->reach <= size &&
           (entry->input_size == ANY_SIZE || entry->input_size == size) &&
           (!entry->is_cut || sp_rt.shared->work.rewinding.cuts == SP_CUTS_SAFE) &&
           sp_common_prefix(room_of(entry), data, entry->reach) == entry->reach;
}

static void refresh(struct entry *entry) {
    entry->priority = self->evicted_priority + entry->own_ns + 1;
}

struct sp_slot sp_slots_find(const uint8_t *data, uint32_t size) {
    if (self->plan_generation != sp_rt.shared->control.plan_generation)
        hash_plan();
    struct entry *best = NULL;
    for (struct entry *entry = self->entries; entry < self->entries + self->count; entry++)
        if (entry->priority && (!best || entry->reach > best->reach) && serves(entry, data, size))
            best = entry;
    if (!best)
        return (struct sp_slot){0};
    refresh(best);
    return (struct sp_slot){tape_of(best, best->reach), best->reach, best->elapsed_ns};
}

struct sp_tape sp_slots_make_room(uint32_t reach) {
    struct entry *victim = self->entries;
    if (self->count < ARENA_BYTES / self->slot_size) {
        victim += self->count++;
    } else {
        for (struct entry *entry = self->entries; entry < self->entries + self->count; entry++)
            victim = entry->priority < victim->priority ? entry : victim;
        self->evicted_priority = victim->priority ? victim->priority : self->evicted_priority;
    }
    *victim = (struct entry){0};
    self->filling = victim;
    return tape_of(victim, reach);
}

bool sp_slots_keep(struct sp_slot slot, uint64_t own_ns, const uint8_t *data, uint32_t size,
                   const struct sp_reading *reading) {
    if (slot.tape.at > slot.tape.size) {
        for (; self->slot_size < slot.tape.at && self->slot_size < ARENA_BYTES / 2;
             self->slot_size *= 2)
            sp_slots_forget();
        return false;
    }
    *self->filling = (struct entry){.plan = self->plan,
                                    .elapsed_ns = slot.elapsed_ns,
                                    .own_ns = own_ns,
                                    .reach = slot.reach,
                                    .input_size = reading->knows_size ? size : ANY_SIZE,
                                    .is_cut = reading->is_cut};
    refresh(self->filling);
    sp_copy(room_of(self->filling), data, slot.reach);
    return true;
}
