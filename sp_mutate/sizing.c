#include "sp_mutate/sizing.h"

#include "sp_mutate/word.h"

#define HEADER_SIZE 32 /* Searched for lengths that no compare has shown. */
#define EXPERIMENTS_PER_INPUT 8
#define PROOFS_NEEDED 2
#define FAILURES_ALLOWED 4

#define GROWTH 4 /* Bytes that an experiment adds to a part. */

/* Where the measured part lies. Any beginning before its end serves as well as the true one for
 * appending, so a few stand for all the headers that formats have. In text, the tag is what ends
 * the number: one byte or two. */
enum anchor { AFTER_FIELD, AT_START, AT_FIELD, AFTER_TAG, AT_TAG, TO_THE_END, POINTS };

static const struct shape {
    uint8_t anchor, item_size;
} shapes[] = {{AFTER_FIELD, 0}, {AT_START, 0},    {AT_FIELD, 0},     {AFTER_TAG, 0},
              {AT_TAG, 0},      {TO_THE_END, 0},  {POINTS, 0},       {AFTER_FIELD, 2},
              {AFTER_FIELD, 4}, {AFTER_FIELD, 8}, {AFTER_FIELD, 12}, {AFTER_FIELD, 16}};

#define ALL_SHAPES (sizeof shapes / sizeof *shapes)
#define LENGTH_SHAPES POINTS /* They come first. */

struct search {
    struct sizing *sizing;
    struct bytes input;
    struct oracle oracle;
    uint8_t *scratch;
    size_t capacity;
    struct length_fields *fields;
    size_t experiments;
};

static uint64_t value_of(struct bytes input, struct length_suspect suspect) {
    return length_read(input.data + suspect.offset, suspect.width, suspect.encoding);
}

static int64_t beginning(struct bytes input, struct length_suspect suspect, enum anchor anchor) {
    int64_t at = suspect.offset, after = at + suspect.width;
    bool is_text = suspect.encoding > ENCODING_BIG;
    switch (anchor) {
    case AFTER_FIELD:
        return after;
    case AT_FIELD:
        return at;
    case AFTER_TAG:
        return after + (is_text ? 1 : suspect.width);
    case AT_TAG:
        return is_text ? after + 2 : at - (suspect.width + 1) / 2;
    case TO_THE_END:
        return (int64_t)(input.size - value_of(input, suspect));
    default:
        return 0;
    }
}

/* False if the part would not lie within the input. */
static bool as_field(struct bytes input, struct length_suspect suspect, struct shape shape,
                     struct length_field *field) {
    uint64_t value = value_of(input, suspect);
    if (value > input.size)
        return false;
    int64_t begin = beginning(input, suspect, shape.anchor);
    int64_t end = begin + (int64_t)value * (shape.item_size ? shape.item_size : 1);
    if (begin < 0 || end > (int64_t)input.size ||
        (shape.anchor != POINTS && end < suspect.offset + suspect.width))
        return false;
    *field = (struct length_field){suspect.offset, (uint32_t)begin,  (uint32_t)end,
                                   suspect.width,  suspect.encoding, shape.item_size};
    return true;
}

static void add_field(struct length_fields *fields, struct length_field field) {
    size_t at = fields->count++;
    for (; at && fields->items[at - 1].end - fields->items[at - 1].begin > field.end - field.begin;
         at--)
        fields->items[at] = fields->items[at - 1];
    fields->items[at] = field;
}

/* Lengthens the field's part, mending it and the fields known so far. An item is repeated. */
static size_t lost_by_growing(struct search *search, struct length_field field) {
    struct bytes input = search->input;
    struct resize growth = {field.end, 0, field.item_size ? field.item_size : GROWTH};
    uint8_t *gap = search->scratch + field.end;
    if (input.size + growth.added > search->capacity || field.item_size > field.end)
        return SIZE_MAX;
    memcpy(search->scratch, input.data, field.end);
    memset(gap, 'A', growth.added);
    memcpy(gap, gap - field.item_size, field.item_size);
    memcpy(gap + growth.added, input.data + field.end, input.size - field.end);
    struct length_fields all = *search->fields;
    add_field(&all, field);
    return oracle_ask(search->oracle, search->scratch,
                      lengths_follow(all.items, all.count, &growth, 1, search->scratch,
                                     input.size + growth.added, search->capacity));
}

/* Of the first `size` bytes of the scratch. It is told of a part behind the input that has grown.
 */
static size_t lost_by_raising(struct search *search, struct length_suspect suspect, uint32_t more,
                              size_t size) {
    struct length_field field = {suspect.offset, size, size, suspect.width, suspect.encoding, 0};
    return oracle_ask(search->oracle, search->scratch,
                      lengths_follow(&field, 1, &(struct resize){size, 0, more}, 1, search->scratch,
                                     size, search->capacity));
}

/* Other offsets stay right, as nothing moves. A short field may not reach the copy. */
static size_t lost_by_copying(struct search *search, struct length_suspect suspect) {
    struct bytes input = search->input;
    size_t target = value_of(input, suspect), rest = input.size - target;
    if (input.size + rest > search->capacity ||
        (suspect.encoding <= ENCODING_BIG && input.size > word_mask(suspect.width)))
        return SIZE_MAX;
    memcpy(mempcpy(search->scratch, input.data, input.size), input.data + target, rest);
    return lost_by_raising(search, suspect, rest, input.size + rest);
}

static void experiment(struct search *search, struct length_suspect suspect, size_t shape_count,
                       struct length_verdict *verdict) {
    memcpy(search->scratch, search->input.data, search->input.size);
    size_t lost = lost_by_raising(search, suspect, GROWTH, search->input.size), best = lost / 2 + 1;
    bool proved = false;
    for (size_t i = 0; lost && best && i < shape_count; i++) {
        struct length_field field;
        if (!as_field(search->input, suspect, shapes[i], &field))
            continue;
        size_t still_lost = shapes[i].anchor == POINTS ? lost_by_copying(search, suspect)
                                                       : lost_by_growing(search, field);
        if (still_lost < best) {
            best = still_lost;
            verdict->shape = (uint8_t)i;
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

static void examine(struct search *search, struct length_suspect suspect, size_t shape_count) {
    struct length_fields *fields = search->fields;
    if (fields->count == SIZING_FIELD_LIMIT || overlaps_known(fields, suspect))
        return;
    uint32_t key = suspect.place + (suspect.encoding > ENCODING_BIG ? 0 : 4 * suspect.width) +
                   suspect.encoding;
    struct length_verdict *verdict = &search->sizing->verdicts[key % SIZING_VERDICTS];
    bool is_length = verdict->proofs >= PROOFS_NEEDED;
    if (!is_length && verdict->failures < FAILURES_ALLOWED * (verdict->proofs + 1) &&
        search->experiments < EXPERIMENTS_PER_INPUT && oracle_has_time(search->oracle)) {
        uint8_t proofs = verdict->proofs;
        search->experiments++;
        experiment(search, suspect, shape_count, verdict);
        is_length = verdict->proofs > proofs;
    }
    struct length_field field;
    if (is_length && as_field(search->input, suspect, shapes[verdict->shape], &field))
        add_field(fields, field);
}

/* These words are suspected for what they measure, so they are lengths or nothing. One that
 * overlaps a true length could pass for an offset, and would then hide it. */
static void examine_header(struct search *search) {
    struct bytes input = search->input;
    for (uint8_t width = 4; width; width /= 2) {
        for (uint32_t i = 0; i < 2 * HEADER_SIZE && i / 2 + width < input.size; i++) {
            struct length_suspect suspect = {32 * i, i / 2, width, i % 2};
            uint64_t value = value_of(input, suspect), rest = input.size - suspect.offset;
            if (value == input.size || value == rest || value == rest - width)
                examine(search, suspect, LENGTH_SHAPES);
        }
    }
}

void sizing_find(struct sizing *sizing, struct bytes input, const struct length_suspect *suspects,
                 size_t suspect_count, struct oracle oracle, uint8_t *scratch, size_t capacity,
                 struct length_fields *fields) {
    struct search search = {sizing, input, oracle, scratch, capacity, fields, 0};
    fields->count = 0;
    examine_header(&search);
    for (size_t i = 0; i < suspect_count; i++)
        examine(&search, suspects[i], ALL_SHAPES);
}
