#include "sp_engine/state/evidence.h"

#include "sp_base/alloc.h"
#include "sp_base/id_map.h"

/* A getter or setter serves one variable, or a few. The limit bounds the work for each fact. */
#define SHARER_LIMIT 4

struct subject {
    struct tally tally;
    uint32_t sharer_count;
    uint64_t sharers[SHARER_LIMIT];
};

struct evidence {
    struct id_map seen;    /* By the hash of a fact. */
    struct id_map numbers; /* Of the subjects. */
    struct subject *subjects;
    size_t subject_capacity;
};

static uint64_t scramble(uint64_t key) {
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;
    return key ^ key >> 32;
}

struct evidence *evidence_new(void) {
    return xcalloc(1, sizeof(struct evidence));
}

void evidence_free(struct evidence *evidence) {
    id_map_free(&evidence->seen);
    id_map_free(&evidence->numbers);
    free(evidence->subjects);
    free(evidence);
}

/* The pointer is good until the next call. */
static struct subject *subject_of(struct evidence *evidence, uint64_t id) {
    size_t count = evidence->numbers.count;
    uint32_t number = id_map_add(&evidence->numbers, id, count);
    if (number == count) {
        evidence->subjects = grow(evidence->subjects, &evidence->subject_capacity, count + 1,
                                  sizeof *evidence->subjects);
        evidence->subjects[number] = (struct subject){0};
    }
    return &evidence->subjects[number];
}

static void add_tally(struct tally *sum, struct tally more) {
    sum->tests += MIN(more.tests, UINT32_MAX - sum->tests);
    sum->constants += MIN(more.constants, UINT32_MAX - sum->constants);
    sum->sizes |= more.sizes;
}

void evidence_add(struct evidence *evidence, const struct sp_table_fact *fact,
                  void (*changed)(void *context, uint64_t id), void *context) {
    uint64_t hash = scramble(scramble(scramble(fact->subject) + fact->kind) + fact->detail);
    size_t count = evidence->seen.count;
    if (id_map_add(&evidence->seen, hash, count) != count)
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
    uint32_t number = id_map_find(&evidence->numbers, id);
    return number == ID_ABSENT ? (struct tally){0} : evidence->subjects[number].tally;
}
