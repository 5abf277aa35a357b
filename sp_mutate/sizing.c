#include "sp_mutate/sizing.h"

#include "sp_mutate/word.h"

#define HEADER_SIZE 32 /* Searched for lengths that no compare has shown. */
#define EXPERIMENTS_PER_INPUT 8
#define PROOFS_NEEDED 2
#define FAILURES_ALLOWED 4

/* Where the measured part begins. Any point before its end serves as well as the
 * true one for appending, so a few stand for all the headers that formats have. */
enum anchor { AFTER_FIELD, AT_START, AT_FIELD, AFTER_TAG, AT_TAG, ANCHOR_COUNT };

struct search {
    struct sizing *sizing;
    struct bytes input;
    struct oracle oracle;
    uint8_t *scratch;
    struct length_fields *fields;
    size_t experiments;
};

static uint64_t value_of(struct bytes input, struct length_suspect suspect) {
    return word_load(input.data + suspect.offset, suspect.width, suspect.big_endian);
}

/* False if the part would not lie within the input. */
static bool as_field(struct bytes input, struct length_suspect suspect, enum anchor anchor,
                     struct length_field *field) {
    int64_t at = suspect.offset, width = suspect.width;
    int64_t begins[ANCHOR_COUNT] = {at + width, 0, at, at + 2 * width, at - (width + 1) / 2};
    uint64_t value = value_of(input, suspect);
    int64_t begin = begins[anchor];
    if (begin < 0 || value > input.size || begin + value > input.size ||
        begin + (int64_t)value < at + width)
        return false;
    *field = (struct length_field){suspect.offset, (uint32_t)begin, (uint32_t)(begin + value),
                                   suspect.width, suspect.big_endian};
    return true;
}

/* Lengthens the field's part, mending it and the fields known so far. */
static size_t lost_by_growing(struct search *search, struct length_field field) {
    struct bytes input = search->input;
    struct resize growth = {field.end, 0, SIZING_GROWTH};
    size_t size = input.size + SIZING_GROWTH;
    memcpy(search->scratch, input.data, field.end);
    memset(search->scratch + field.end, 'A', SIZING_GROWTH);
    memcpy(search->scratch + field.end + SIZING_GROWTH, input.data + field.end,
           input.size - field.end);
    for (size_t i = 0; i < search->fields->count; i++)
        length_follow(search->fields->items[i], &growth, 1, search->scratch, size);
    length_follow(field, &growth, 1, search->scratch, size);
    return oracle_ask(search->oracle, search->scratch, size);
}

static size_t lost_by_raising(struct search *search, struct length_suspect suspect) {
    memcpy(search->scratch, search->input.data, search->input.size);
    word_store(search->scratch + suspect.offset, suspect.width, suspect.big_endian,
               value_of(search->input, suspect) + SIZING_GROWTH);
    return oracle_ask(search->oracle, search->scratch, search->input.size);
}

static void experiment(struct search *search, struct length_suspect suspect,
                       struct length_verdict *verdict) {
    size_t lost = lost_by_raising(search, suspect), best = lost / 2 + 1;
    bool proved = false;
    for (int anchor = 0; lost && best && anchor < ANCHOR_COUNT; anchor++) {
        struct length_field field;
        if (!as_field(search->input, suspect, anchor, &field))
            continue;
        size_t still_lost = lost_by_growing(search, field);
        if (still_lost < best) {
            best = still_lost;
            verdict->anchor = (uint8_t)anchor;
            proved = true;
        }
    }
    *(proved ? &verdict->proofs : &verdict->failures) += 1;
}

static bool overlaps_known(const struct length_fields *fields, struct length_suspect suspect) {
    for (size_t i = 0; i < fields->count; i++)
        if (suspect.offset < fields->items[i].offset + fields->items[i].width &&
            fields->items[i].offset < suspect.offset + suspect.width)
            return true;
    return false;
}

static void examine(struct search *search, struct length_suspect suspect) {
    struct length_fields *fields = search->fields;
    if (fields->count == SIZING_FIELD_LIMIT || overlaps_known(fields, suspect))
        return;
    uint32_t key = suspect.place + 2 * suspect.width + suspect.big_endian;
    struct length_verdict *verdict = &search->sizing->verdicts[key % SIZING_VERDICTS];
    bool is_length = verdict->proofs >= PROOFS_NEEDED;
    if (!is_length && verdict->failures < FAILURES_ALLOWED * (verdict->proofs + 1) &&
        search->experiments < EXPERIMENTS_PER_INPUT) {
        uint8_t proofs = verdict->proofs;
        search->experiments++;
        experiment(search, suspect, verdict);
        is_length = verdict->proofs > proofs;
    }
    if (is_length &&
        as_field(search->input, suspect, verdict->anchor, &fields->items[fields->count]))
        fields->count++;
}

static void examine_header(struct search *search) {
    struct bytes input = search->input;
    for (uint8_t width = 4; width; width /= 2) {
        for (uint32_t i = 0; i < 2 * HEADER_SIZE && i / 2 + width < input.size; i++) {
            struct length_suspect suspect = {16 * i, i / 2, width, i % 2};
            uint64_t value = value_of(input, suspect), rest = input.size - suspect.offset;
            if (value == input.size || value == rest || value == rest - width)
                examine(search, suspect);
        }
    }
}

void sizing_find(struct sizing *sizing, struct bytes input, const struct length_suspect *suspects,
                 size_t suspect_count, struct oracle oracle, uint8_t *scratch,
                 struct length_fields *fields) {
    struct search search = {sizing, input, oracle, scratch, fields, 0};
    fields->count = 0;
    examine_header(&search);
    for (size_t i = 0; i < suspect_count; i++)
        examine(&search, suspects[i]);
}
