#include "sp_runtime/compares.h"

#include "sp_runtime/scratch.h"

#include <endian.h>

/* The rest of the log is kept for late compares. */
#define EARLY_LIMIT (SP_COMPARE_LIMIT / 4 * 3)

/* A switch gives a record per case, so it logs fewer values. */
#define CASE_LIMIT 256
#define EARLY_CASE_RECORDS 512
#define LATE_SWITCH_VALUES 2

typedef uint64_t loose_word __attribute__((aligned(1), may_alias));

static struct sp_place *find_place(uint32_t place) {
    uint32_t stamp = sp_rt.shared->work.run.logged_runs;
    for (uint32_t step = 0; step < 8; step++) {
        struct sp_place *slot = &sp_scratch()->places[(place + step) % SP_PLACE_SLOTS];
        if (slot->stamp != stamp)
            *slot = (struct sp_place){.stamp = stamp, .place = place};
        if (slot->place == place)
            return slot;
    }
    return NULL;
}

/* Returns room for `size` early records or one late one; or NULL if the place
 * has met these operands. */
static struct sp_compare *admit(struct sp_place *slot, uint64_t operands, uint32_t size) {
    uint32_t hash = sp_cell_key(sp_mix(operands)), met = 0;
    for (int i = 0; i < SP_EARLY_COMPARES + SP_LATE_COMPARES; i++)
        met |= slot->hashes[i] == hash;
    if (met)
        return NULL;
    struct sp_run *run = &sp_rt.shared->work.run;
    struct sp_scratch *scratch = sp_scratch();
    uint32_t early = slot->early_count, count = run->compare_count;
    if (early < SP_EARLY_COMPARES && early * size < EARLY_CASE_RECORDS &&
        count <= EARLY_LIMIT - size) {
        slot->hashes[early] = hash;
        slot->early_count = early + 1;
        run->compare_count = count + size;
        return &scratch->compares[count];
    }
    uint32_t number = slot - scratch->places, late = slot->late_count++;
    if (!late)
        scratch->busy_places[run->busy_place_count++ % SP_PLACE_SLOTS] = number;
    slot->hashes[SP_EARLY_COMPARES + late % SP_LATE_COMPARES] = hash;
    return &scratch->late[number][late % SP_LATE_COMPARES];
}

static void put_integers(struct sp_compare *record, uint32_t place, uint32_t shape, uint64_t left,
                         uint64_t right) {
    uint8_t size = shape & ~SP_COMPARE_CONSTANT;
    *record = (struct sp_compare){.place = place,
                                  .is_integer = true,
                                  .right_is_constant = (shape & SP_COMPARE_CONSTANT) != 0,
                                  .left_size = size,
                                  .right_size = size};
    *(loose_word *)record->left = htole64(left);
    *(loose_word *)record->right = htole64(right);
}

void sp_compare_integers(uint32_t place, uint32_t shape, uint64_t left, uint64_t right) {
    struct sp_place *slot = find_place(place);
    struct sp_compare *record = slot ? admit(slot, left * 0x9e3779b97f4a7c15U + right, 1) : NULL;
    if (record)
        put_integers(record, place, shape, left, right);
}

void sp_compare_switch(uint32_t place, uint64_t value, uint32_t width, const uint64_t *cases,
                       uint64_t case_count) {
    uint32_t count = case_count < CASE_LIMIT ? case_count : CASE_LIMIT;
    struct sp_place *slot = count ? find_place(place) : NULL;
    struct sp_compare *records = slot ? admit(slot, value, count) : NULL;
    if (!records)
        return;
    size_t position = records - sp_scratch()->compares;
    if (position < SP_COMPARE_LIMIT) {
        slot->first_case = position;
        slot->case_count = count;
    } else {
        count = 1;
    }
    for (uint32_t i = 0; i < count; i++)
        put_integers(&records[i], place, width | SP_COMPARE_CONSTANT, value, cases[i]);
}

void sp_compare_cases(uint32_t place, uint64_t value, const uint64_t *cases) {
    sp_compare_switch(place, value, cases[1], cases + 2, cases[0]);
}

static uint8_t take_bytes(uint8_t *to, const uint8_t *from, size_t limit, bool is_string,
                          uint64_t *hash) {
    uint8_t size = 0;
    for (; size < limit && size < SP_COMPARE_BYTES && (from[size] || !is_string); size++) {
        to[size] = from[size];
        *hash = *hash * 257 + from[size];
    }
    *hash = sp_mix(*hash + size);
    return size;
}

/* Under a sanitizer one call is told twice: by our hook, and by the interceptor's. */
static bool is_echo(uint32_t place, const void *left, const void *right) {
    static struct {
        uint32_t place;
        const void *left, *right;
    } last;
    bool echo = __sanitizer_get_allocated_size && place != last.place && left == last.left &&
                right == last.right;
    last.place = place;
    last.left = echo ? NULL : left;
    last.right = right;
    return echo;
}

void sp_compare_bytes(uint32_t place, uint32_t kind, const void *left, const void *right,
                      size_t limit) {
    struct sp_place *slot =
        left && right && !is_echo(place, left, right) ? find_place(place) : NULL;
    if (!slot)
        return;
    if (kind == SP_BYTES_SEARCH)
        limit = SP_COMPARE_BYTES;
    struct sp_compare seen = {.place = place};
    uint64_t hash = 0;
    seen.left_size = take_bytes(seen.left, left, limit, kind != SP_BYTES_MEMORY, &hash);
    seen.right_size = take_bytes(seen.right, right, limit, kind != SP_BYTES_MEMORY, &hash);
    struct sp_compare *record = admit(slot, hash, 1);
    if (record)
        *record = seen;
}

/* A late value of a switch is paired with the cases that were logged early. */
static uint32_t collect_late(uint32_t number, struct sp_compare *out, uint32_t count) {
    const struct sp_scratch *scratch = sp_scratch();
    const struct sp_place *slot = &scratch->places[number];
    uint32_t cases = sp_at_most(slot->case_count, CASE_LIMIT);
    uint32_t first_case = sp_at_most(slot->first_case, EARLY_LIMIT);
    uint32_t ages = sp_at_most(slot->late_count, cases ? LATE_SWITCH_VALUES : SP_LATE_COMPARES);
    for (uint32_t age = ages; age > 0 && count + cases < SP_COMPARE_LIMIT; age--) {
        const struct sp_compare *late =
            &scratch->late[number][(slot->late_count - age) % SP_LATE_COMPARES];
        if (!cases)
            out[count++] = *late;
        for (uint32_t i = 0; i < cases; i++) {
            out[count] = scratch->compares[first_case + i];
            *(loose_word *)out[count++].left = *(const loose_word *)late->left;
        }
    }
    return count;
}

uint32_t sp_compares_collect(struct sp_compare *out) {
    const struct sp_run *run = &sp_rt.shared->work.run;
    const struct sp_scratch *scratch = sp_scratch();
    uint32_t count = sp_at_most(run->compare_count, EARLY_LIMIT);
    for (uint32_t i = 0; i < count; i++)
        out[i] = scratch->compares[i];
    for (uint32_t i = 0; i < sp_at_most(run->busy_place_count, SP_PLACE_SLOTS); i++)
        count = collect_late(scratch->busy_places[i] % SP_PLACE_SLOTS, out, count);
    return count;
}
