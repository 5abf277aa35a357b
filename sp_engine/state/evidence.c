#include "sp_engine/state/evidence.h"

#include "sp_base/alloc.h"

/* A getter or setter serves one variable, or a few. The limit bounds the work for each fact. */
#define SHARER_LIMIT 4

/* Open addressing. A slot is free while its value is 0. */
struct map {
    struct map_slot {
        uint64_t key;
        size_t value;
    } * slots;
    size_t size, used;
};

struct subject {
    struct tally tally;
    uint32_t sharer_count;
    uint64_t sharers[SHARER_LIMIT];
};

struct evidence {
    struct map seen;    /* By the hash of a fact. */
    struct map numbers; /* By id: a subject's number plus 1. */
    struct subject *subjects;
    size_t subject_capacity;
};

static uint64_t scramble(uint64_t key) {
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;
    return key ^ key >> 32;
}

static struct map map_of_size(size_t size) {
    return (struct map){xcalloc(size, sizeof(struct map_slot)), size, 0};
}

static struct map_slot *map_find(const struct map *map, uint64_t key) {
    for (size_t at = scramble(key);; at++) {
        struct map_slot *slot = &map->slots[at & (map->size - 1)];
        if (!slot->value || slot->key == key)
            return slot;
    }
}

/* Numbers the keys from 1, in the order of their coming. Returns false if the key was there. */
static bool map_insert(struct map *map, uint64_t key) {
    if (map_find(map, key)->value)
        return false;
    if (map->used * 2 >= map->size) {
        struct map larger = map_of_size(map->size * 2);
        for (size_t i = 0; i < map->size; i++)
            if (map->slots[i].value)
                *map_find(&larger, map->slots[i].key) = map->slots[i];
        larger.used = map->used;
        free(map->slots);
        *map = larger;
    }
    struct map_slot *slot = map_find(map, key);
    *slot = (struct map_slot){key, ++map->used};
    return true;
}

struct evidence *evidence_new(void) {
    struct evidence *evidence = xcalloc(1, sizeof *evidence);
    evidence->seen = map_of_size(64);
    evidence->numbers = map_of_size(64);
    return evidence;
}

void evidence_free(struct evidence *evidence) {
    free(evidence->seen.slots);
    free(evidence->numbers.slots);
    free(evidence->subjects);
    free(evidence);
}

/* The pointer is good until the next call. */
static struct subject *subject_of(struct evidence *evidence, uint64_t id) {
    if (map_insert(&evidence->numbers, id)) {
        size_t count = evidence->numbers.used;
        evidence->subjects = grow(evidence->subjects, &evidence->subject_capacity, count,
                                  sizeof *evidence->subjects);
        evidence->subjects[count - 1] = (struct subject){0};
    }
    return &evidence->subjects[map_find(&evidence->numbers, id)->value - 1];
}

static void add_tally(struct tally *sum, struct tally more) {
    sum->tests += MIN(more.tests, UINT32_MAX - sum->tests);
    sum->constants += MIN(more.constants, UINT32_MAX - sum->constants);
    sum->sizes |= more.sizes;
}

void evidence_add(struct evidence *evidence, const struct sp_table_fact *fact,
                  void (*changed)(void *context, uint64_t id), void *context) {
    uint64_t hash = scramble(scramble(scramble(fact->subject) + fact->kind) + fact->detail);
    if (!map_insert(&evidence->seen, hash))
        return;
    struct subject *subject = subject_of(evidence, fact->subject);
    if (fact->kind == SP_FACT_SHARED) {
        if (subject->sharer_count == SHARER_LIMIT)
            return;
        subject->sharers[subject->sharer_count++] = fact->detail;
        struct tally so_far = subject->tally;
        add_tally(&subject_of(evidence, fact->detail)->tally, so_far);
        changed(context, fact->detail);
        return;
    }

    struct tally more = {
        .tests = fact->kind == SP_FACT_TESTED ? fact->count : 0,
        .constants = fact->kind == SP_FACT_CONSTANT ? fact->count : 0,
        .sizes = fact->kind == SP_FACT_SIZES,
    };
    add_tally(&subject->tally, more);
    struct subject copy = *subject;
    changed(context, fact->subject);
    for (uint32_t i = 0; i < copy.sharer_count; i++) {
        add_tally(&subject_of(evidence, copy.sharers[i])->tally, more);
        changed(context, copy.sharers[i]);
    }
}

struct tally evidence_for(const struct evidence *evidence, uint64_t id) {
    size_t number = map_find(&evidence->numbers, id)->value;
    return number ? evidence->subjects[number - 1].tally : (struct tally){0};
}
