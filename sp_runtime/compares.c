#include "sp_runtime/compares.h"

#include "sp_runtime/scratch.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

/* The rest of the log is kept for late compares. */
#define EARLY_LIMIT (SP_COMPARE_LIMIT / 4 * 3)

/* A switch gives a record per case, so it logs fewer values. */
#define CASE_LIMIT 256
#define EARLY_CASE_RECORDS 512
#define LATE_SWITCH_VALUES 2

#define FOCUSED_LIMIT 1024
#define SOUGHT_BYTES 4 /* Of a set, such as strtok()'s. */

/* Joins the flags of a shape or a kind. */
#define IS_CHECK 0x80U

#define SMALLEST_PAGE 4096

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

static bool is_checksum(uint32_t place) {
    const struct sp_control *control = &sp_rt.shared->control;
    bool found = false;
    for (uint32_t i = 0; i < control->checksum_count; i++)
        found |= control->checksums[i] == place;
    return found;
}

static bool is_focused(void) {
    return sp_rt.shared->control.command.flags & SP_RUN_FOCUS;
}

static bool is_logged(uint32_t place) {
    return !is_focused() || place == sp_rt.shared->control.focus || is_checksum(place);
}

/* Returns room for one record, or NULL if it is not wanted. */
static struct sp_compare *room_for(uint32_t place, uint64_t operands) {
    if (!is_focused()) {
        struct sp_place *slot = find_place(place);
        return slot ? admit(slot, operands, 1) : NULL;
    }
    struct sp_run *run = &sp_rt.shared->work.run;
    uint32_t count = run->compare_count;
    if (count >= FOCUSED_LIMIT || !is_logged(place))
        return NULL;
    run->compare_count = count + 1;
    return &sp_scratch()->compares[count];
}

static void put_numbers(struct sp_compare *record, uint32_t place, uint32_t shape, uint64_t left,
                        uint64_t right) {
    uint8_t size = shape % SP_COMPARE_CONSTANT;
    *record = (struct sp_compare){.place = place,
                                  .operands = shape & SP_COMPARE_REAL ? SP_OPERANDS_REALS
                                                                      : SP_OPERANDS_INTEGERS,
                                  .right_is_constant = (shape & SP_COMPARE_CONSTANT) != 0,
                                  .is_check = (shape & IS_CHECK) != 0,
                                  .left_size = size,
                                  .right_size = size};
    *(loose_word *)record->left = htole64(left);
    *(loose_word *)record->right = htole64(right);
}

static uint64_t hash_of_pair(uint64_t left, uint64_t right) {
    return left * 0x9e3779b97f4a7c15U + right;
}

void sp_compare_integers(uint32_t place, uint32_t shape, uint64_t left, uint64_t right) {
    struct sp_compare *record = room_for(place, hash_of_pair(left, right));
    if (record)
        put_numbers(record, place, shape, left, right);
}

void sp_compare_wide(uint32_t place, uint32_t shape, uint64_t left_low, uint64_t left_high,
                     uint64_t right_low, uint64_t right_high) {
    struct sp_compare *record = room_for(place, sp_mix(hash_of_pair(left_low, right_low)) +
                                                    hash_of_pair(left_high, right_high));
    if (!record)
        return;
    put_numbers(record, place, shape, left_low, right_low);
    record->left_size = record->right_size += sizeof left_low;
    ((loose_word *)record->left)[1] = htole64(left_high);
    ((loose_word *)record->right)[1] = htole64(right_high);
}

void sp_compare_switch(uint32_t place, uint64_t value, uint32_t width, const uint64_t *cases,
                       uint64_t case_count) {
    uint32_t count = case_count < CASE_LIMIT ? case_count : CASE_LIMIT;
    if (count && is_focused()) {
        sp_compare_integers(place, width | SP_COMPARE_CONSTANT, value, cases[0]);
        return;
    }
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
        put_numbers(&records[i], place, width | SP_COMPARE_CONSTANT, value, cases[i]);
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

/* Returns `limit` if there is none. */
static size_t first_difference(const uint8_t *left, const uint8_t *right, size_t limit,
                               bool is_string) {
    for (size_t at = 0; at < limit; at++) {
        if (left[at] != right[at])
            return at;
        if (is_string && !left[at])
            break;
    }
    return limit;
}

static size_t at_most(size_t size, size_t limit) {
    return size < limit ? size : limit;
}

static size_t rest_of_page(const void *pointer) {
    return SMALLEST_PAGE - (uintptr_t)pointer % SMALLEST_PAGE;
}

/* How far a pointer of unknown use can be read: it may be a handle, or the end of an object. The
 * kernel tells, as it reads a set of signals before it finds that it has no use for it. */
static size_t readable_bytes(const void *pointer) {
    uintptr_t page = (uintptr_t)pointer / SMALLEST_PAGE * SMALLEST_PAGE;
    uintptr_t mark = page + sp_rt.shared->work.run.logged_runs % SMALLEST_PAGE;
    uintptr_t *known = &sp_scratch()->readable_pages[page / SMALLEST_PAGE % SP_PAGE_SLOTS];
    if (!page || (*known != mark && SP_RAW(rt_sigprocmask, -1, page, NULL, 8) != -EINVAL))
        return 0;
    *known = mark;
    return rest_of_page(pointer);
}

static void log_window(struct sp_compare seen, const uint8_t *left, size_t left_limit,
                       const uint8_t *right, size_t right_limit, bool is_string) {
    uint64_t hash = 0;
    seen.left_size = take_bytes(seen.left, left, left_limit, is_string, &hash);
    seen.right_size = take_bytes(seen.right, right, right_limit, is_string, &hash);
    struct sp_compare *record = room_for(seen.place, hash);
    if (record)
        *record = seen;
}

void sp_compare_bytes(uint32_t place, uint32_t kind, const void *left, const void *right,
                      size_t limit) {
    if (!left || !right || is_echo(place, left, right) || !is_logged(place))
        return;
    const uint8_t *lefts = left, *rights = right;
    struct sp_compare seen = {.place = place,
                              .right_is_constant = (kind & SP_COMPARE_CONSTANT) != 0,
                              .is_check = (kind & IS_CHECK) != 0};
    kind %= SP_COMPARE_CONSTANT;
    if (kind == SP_BYTES_SEARCH || kind == SP_BYTES_ANY) {
        seen.operands = SP_OPERANDS_SEARCH;
        /* libc stops at what it seeks, and nothing need be mapped beyond that. */
        limit = at_most(limit, rest_of_page(left));
        if (kind == SP_BYTES_SEARCH)
            log_window(seen, left, limit, right, SIZE_MAX, true);
        for (int i = 0; kind == SP_BYTES_ANY && i < SOUGHT_BYTES && rights[i]; i++)
            log_window(seen, left, limit, rights + i, 1, true);
        return;
    }
    if (kind == SP_BYTES_GUESS) {
        limit = at_most(readable_bytes(left),
                        seen.right_is_constant ? SIZE_MAX : readable_bytes(right));
        if (!limit)
            return;
    }
    bool is_string = kind != SP_BYTES_MEMORY;
    size_t differs = first_difference(left, right, limit, is_string);
    size_t start =
        differs >= SP_COMPARE_BYTES && differs < limit ? differs - SP_COMPARE_CONTEXT : 0;
    log_window(seen, lefts + start, limit - start, rights + start, limit - start, is_string);
}

void sp_compare_through(uint32_t place, const void *callee, const void *left, const void *right,
                        size_t limit) {
    if (callee == (const void *)memcmp || callee == (const void *)bcmp)
        sp_compare_bytes(place, SP_BYTES_MEMORY, left, right, limit);
    else if (callee == (const void *)strncmp || callee == (const void *)strncasecmp)
        sp_compare_bytes(place, SP_BYTES_STRING, left, right, limit);
    else if (callee == (const void *)strcmp || callee == (const void *)strcasecmp)
        sp_compare_bytes(place, SP_BYTES_STRING, left, right, SIZE_MAX);
    else if (callee == (const void *)strstr || callee == (const void *)strcasestr)
        sp_compare_bytes(place, SP_BYTES_SEARCH, left, right, SIZE_MAX);
}

static bool may_forgive(uint32_t place) {
    return sp_rt.shared->control.command.flags & SP_RUN_FORGIVE && is_checksum(place);
}

bool sp_check_integers(uint32_t place, uint32_t shape, uint64_t left, uint64_t right) {
    if (sp_rt.logs_compares)
        sp_compare_integers(place, shape | IS_CHECK, left, right);
    if (left == right || !may_forgive(place))
        return false;
    sp_rt.shared->work.run.forgiven = true;
    return true;
}

bool sp_check_bytes(uint32_t place, uint32_t kind, const void *left, const void *right,
                    size_t limit) {
    if (sp_rt.logs_compares)
        sp_compare_bytes(place, kind | IS_CHECK, left, right, limit);
    if (!may_forgive(place) || !left || !right ||
        first_difference(left, right, limit, kind != SP_BYTES_MEMORY) == limit)
        return false;
    sp_rt.shared->work.run.forgiven = true;
    return true;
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
