/* edits.c: the single edits that havoc stacks. */
#include "sp_mutate/draft.h"
#include "sp_mutate/text.h"
#include "sp_mutate/word.h"

/* No edit looks further than this for the end of a phrase or for a number. */
#define SEARCH_LIMIT 256

static uint8_t *some_byte(struct draft *d) {
    return d->data + draft_offset(d, d->size);
}

/* Between two bytes, or at either end. */
static uint32_t some_gap(struct draft *d) {
    return draft_offset(d, d->size + 1);
}

/* Any byte, a printable one, one that the input has already, or an extreme. */
static uint8_t fresh_byte(struct draft *d) {
    uint64_t random = rng_next(&d->rng);
    uint8_t choices[4] = {(uint8_t)(random >> 8), (uint8_t)(' ' + ((random >> 16 & 255) * 95 >> 8)),
                          d->data[(random >> 32) * d->size >> 32],
                          (uint8_t)(0xff807f2001000000U >> (random & 56))};
    return choices[random & 3];
}

/* From -32 to 32 but not 0, mostly close to it. */
static uint64_t small_step(struct draft *d) {
    uint64_t random = rng_next(&d->rng);
    uint64_t step = 1 + ((random >> 8 & 31) >> (random & 6));
    return random & 1 ? step : -step;
}

/* A power of two that fits in `width` bytes, a neighbour of one, or the negative
 * of either: where limits and overflows lie. */
static uint64_t boundary_value(struct draft *d, uint32_t width) {
    static const int8_t nudges[4] = {-1, -1, 0, 1};
    uint64_t random = rng_next(&d->rng);
    uint32_t bit = (uint32_t)((random >> 32) * 8 * width >> 32);
    uint64_t value = (UINT64_C(1) << (random & 4 ? bit | 7 : bit)) + (uint64_t)nudges[random & 3];
    if ((random & 24) == 0)
        value = random >> 8 & 1;
    return (random & 96) == 0 ? -value : value;
}

/* Bytes */

static bool flip_bit(struct draft *d) {
    *some_byte(d) ^= 1U << draft_below(d, 8);
    return true;
}

static bool scramble_byte(struct draft *d) {
    *some_byte(d) ^= 1 + draft_below(d, 255);
    return true;
}

static bool set_byte(struct draft *d) {
    uint8_t value = fresh_byte(d);
    *some_byte(d) = value;
    return true;
}

static bool step_byte(struct draft *d) {
    uint8_t step = (uint8_t)small_step(d);
    *some_byte(d) += step;
    return true;
}

static bool insert_byte(struct draft *d) {
    uint8_t value = fresh_byte(d);
    return draft_replace(d, some_gap(d), 0, (struct bytes){&value, 1});
}

/* Binary integers */

struct word {
    uint8_t *at; /* NULL if the input is too short. */
    uint32_t width;
    bool big_endian;
};

static struct word some_word(struct draft *d) {
    static const uint8_t widths[8] = {1, 2, 2, 2, 4, 4, 4, 8};
    uint32_t random = draft_below(d, 16);
    struct word word = {NULL, widths[random >> 1], random & 1};
    if (word.width <= d->size)
        word.at = d->data + draft_offset(d, d->size - word.width + 1);
    return word;
}

static bool put_word(struct word word, uint64_t value) {
    if (word.at)
        word_store(word.at, word.width, word.big_endian, value);
    return word.at != NULL;
}

static bool set_boundary_word(struct draft *d) {
    struct word word = some_word(d);
    return put_word(word, boundary_value(d, word.width));
}

static bool set_small_word(struct draft *d) {
    struct word word = some_word(d);
    return put_word(word, draft_length(d, d->size + 32) - 1);
}

static bool step_word(struct draft *d) {
    struct word word = some_word(d);
    return word.at &&
           put_word(word, word_load(word.at, word.width, word.big_endian) + small_step(d));
}

/* Blocks */

struct block {
    uint32_t offset, size;
};

static struct block some_block(struct draft *d, uint32_t size_limit) {
    uint32_t size = draft_length(d, size_limit);
    return (struct block){draft_offset(d, d->size - size + 1), size};
}

/* Inserts a copy of a block, which the gap may split. */
static bool insert_copy(struct draft *d, uint32_t gap, struct block block) {
    uint8_t *at = draft_resize(d, gap, 0, block.size);
    if (!at)
        return false;
    uint32_t before = gap > block.offset ? lesser(gap - block.offset, block.size) : 0;
    memcpy(at, d->data + block.offset, before);
    memcpy(at + before, d->data + block.offset + before + block.size, block.size - before);
    return true;
}

static bool erase_block(struct draft *d) {
    struct block block = some_block(d, d->size);
    return draft_resize(d, block.offset, block.size, 0) != NULL;
}

static bool cut_tail(struct draft *d) {
    uint32_t size = draft_length(d, d->size);
    return draft_resize(d, d->size - size, size, 0) != NULL;
}

static bool clone_block(struct draft *d) {
    struct block block = some_block(d, d->size);
    return insert_copy(d, some_gap(d), block);
}

static bool copy_block(struct draft *d) {
    struct block to = some_block(d, d->size);
    uint32_t from = draft_below(d, d->size - to.size + 1);
    memmove(d->data + to.offset, d->data + from, to.size);
    return from != to.offset;
}

static bool swap_blocks(struct draft *d) {
    if (d->size < 2)
        return false;
    struct block a = some_block(d, lesser(d->size / 2, 32));
    uint32_t other = draft_below(d, d->size - a.size + 1);
    uint8_t saved[32];
    memcpy(saved, d->data + a.offset, a.size);
    memmove(d->data + a.offset, d->data + other, a.size);
    memcpy(d->data + other, saved, a.size);
    return other != a.offset;
}

/* With one value throughout, or with noise. */
static void fill(struct draft *d, uint8_t *at, uint32_t size, uint8_t value) {
    if (draft_below(d, 3)) {
        memset(at, value, size);
        return;
    }
    for (uint32_t i = 0; i < size; i += 8)
        word_store(at + i, lesser(size - i, 8), false, rng_next(&d->rng));
}

static bool fill_block(struct draft *d) {
    struct block block = some_block(d, d->size);
    fill(d, d->data + block.offset, block.size, fresh_byte(d));
    return true;
}

static bool insert_filled(struct draft *d, uint32_t gap) {
    if (!draft_room(d))
        return false;
    uint8_t value = fresh_byte(d);
    uint32_t size = draft_length(d, draft_room(d));
    fill(d, draft_resize(d, gap, 0, size), size, value);
    return true;
}

static bool insert_block(struct draft *d) {
    return insert_filled(d, some_gap(d));
}

static bool append_block(struct draft *d) {
    return insert_filled(d, d->size);
}

/* Reaches limits on depth and count, which single copies approach too slowly. */
static bool repeat_block(struct draft *d) {
    struct block block = some_block(d, lesser(d->size, 16));
    if (draft_room(d) < block.size)
        return false;
    uint32_t added = block.size * draft_length(d, draft_room(d) / block.size);
    uint8_t *first = draft_resize(d, block.offset + block.size, 0, added) - block.size;
    for (uint32_t done = block.size, total = added + block.size; done < total; done *= 2)
        memcpy(first + done, first, lesser(done, total - done));
    return true;
}

/* Repeats or drops one of the items that a field counts. Other edits rarely fit their size. */
static bool resize_item(struct draft *d) {
    if (!d->sources->length_count || d->resize_count)
        return false;
    struct length_field field = d->sources->lengths[draft_below(d, d->sources->length_count)];
    if (!field.item_size || field.end > d->size || field.end - field.begin < field.item_size)
        return false;
    uint32_t number = draft_below(d, (field.end - field.begin) / field.item_size);
    struct block item = {field.begin + number * field.item_size, field.item_size};
    return draft_below(d, 3) ? insert_copy(d, item.offset + item.size, item)
                             : draft_resize(d, item.offset, item.size, 0) != NULL;
}

/* Phrases. A phrase runs from a byte up to the next one like it: a line, a list
 * item or a tagged record, whatever the format's separators are. */

static uint32_t phrase_size(struct bytes text, uint32_t offset) {
    const uint8_t *first = text.data + offset;
    const uint8_t *next = memchr(first + 1, *first, lesser(text.size - offset - 1, SEARCH_LIMIT));
    return next ? (uint32_t)(next - first) : 0;
}

static struct block some_phrase(struct draft *d) {
    uint32_t offset = draft_offset(d, d->size);
    return (struct block){offset, phrase_size((struct bytes){d->data, d->size}, offset)};
}

static bool erase_phrase(struct draft *d) {
    struct block phrase = some_phrase(d);
    return phrase.size && draft_resize(d, phrase.offset, phrase.size, 0);
}

static bool double_phrase(struct draft *d) {
    struct block phrase = some_phrase(d);
    return phrase.size && insert_copy(d, phrase.offset, phrase);
}

/* Splicing */

static struct bytes partner_block(struct draft *d, uint32_t size_limit) {
    struct bytes partner = d->sources->partner;
    uint32_t size = draft_length(d, lesser(partner.size, size_limit));
    return (struct bytes){partner.data + draft_below(d, partner.size - size + 1), size};
}

static bool splice_insert(struct draft *d) {
    if (!d->sources->partner.size || !draft_room(d))
        return false;
    struct bytes block = partner_block(d, draft_room(d));
    return draft_replace(d, some_gap(d), 0, block);
}

static bool splice_over(struct draft *d) {
    if (!d->sources->partner.size)
        return false;
    struct bytes block = partner_block(d, d->size);
    return draft_replace(d, draft_offset(d, d->size - block.size + 1), block.size, block);
}

/* Relatives share a layout, so bytes as far from the start, or from the end, mean the same. */
static bool splice_in_place(struct draft *d) {
    struct bytes partner = d->sources->partner;
    uint32_t shared = lesser(partner.size, d->size);
    if (!shared)
        return false;
    uint32_t offset = draft_offset(d, shared);
    uint32_t size = lesser(2 * draft_length(d, shared), shared - offset);
    struct bytes block = {partner.data + offset, size};
    if (!draft_below(d, 3)) {
        block.data += partner.size - shared;
        offset += d->size - shared;
    }
    return memcmp(d->data + offset, block.data, size) != 0 && draft_replace(d, offset, size, block);
}

static bool splice_tail(struct draft *d) {
    struct bytes partner = d->sources->partner;
    if (!partner.size)
        return false;
    uint32_t gap = 1 + draft_below(d, d->size);
    uint32_t from = gap < partner.size && draft_below(d, 2) ? gap : draft_below(d, partner.size);
    struct bytes tail = {partner.data + from, lesser(partner.size - from, d->capacity - gap)};
    return draft_replace(d, gap, d->size - gap, tail);
}

/* Brings in a piece of the partner that begins with the byte that it lands on. */
static bool splice_phrase(struct draft *d) {
    struct bytes partner = d->sources->partner;
    if (!partner.size)
        return false;
    struct block own = some_phrase(d);
    uint32_t from = draft_below(d, partner.size);
    const uint8_t *match =
        memchr(partner.data + from, d->data[own.offset], lesser(partner.size - from, SEARCH_LIMIT));
    if (!match)
        return false;
    from = (uint32_t)(match - partner.data);
    uint32_t size = phrase_size(partner, from);
    struct bytes phrase = {match, size ? size : draft_length(d, partner.size - from)};
    return draft_replace(d, own.offset, draft_below(d, 2) ? own.size : 0, phrase);
}

/* Tokens */

/* The user's few are not drowned by many learnt ones. */
struct bytes draft_token(struct draft *d) {
    const struct tokens *user = d->sources->user, *learnt = d->sources->learnt;
    bool from_user = !tokens_count(learnt) || (tokens_count(user) && draft_below(d, 2));
    const struct tokens *tokens = from_user ? user : learnt;
    size_t count = tokens_count(tokens);
    return count ? tokens_get(tokens, draft_below(d, count)) : (struct bytes){0};
}

static bool insert_token(struct draft *d) {
    struct bytes token = draft_token(d);
    return token.size && draft_replace(d, some_gap(d), 0, token);
}

static bool put_token(struct draft *d) {
    struct bytes token = draft_token(d);
    uint32_t offset = draft_offset(d, d->size);
    return token.size && draft_replace(d, offset, lesser(token.size, d->size - offset), token);
}

/* Text */

/* The run of bytes of one kind around `offset`. */
static struct block run_around(const struct draft *d, uint32_t offset, bool (*belongs)(uint8_t)) {
    uint32_t begin = offset, end = offset;
    while (begin > 0 && offset - begin < SEARCH_LIMIT && belongs(d->data[begin - 1]))
        begin--;
    while (end < d->size && end - offset < SEARCH_LIMIT && belongs(d->data[end]))
        end++;
    return (struct block){begin, end - begin};
}

static bool token_for_name(struct draft *d) {
    struct bytes token = draft_token(d);
    struct block name = run_around(d, draft_offset(d, d->size), text_is_name);
    return token.size && name.size && draft_replace(d, name.offset, name.size, token);
}

size_t draft_number(struct draft *d, uint64_t old, uint8_t out[TEXT_NUMBER_LIMIT]) {
    uint64_t choices[4] = {old + small_step(d), boundary_value(d, 8), boundary_value(d, 4),
                           rng_next(&d->rng) >> draft_below(d, 64)};
    uint32_t random = draft_below(d, 16);
    return text_put_decimal(out, choices[random & 3], random >= 4);
}

static bool put_number(struct draft *d, struct block place, uint64_t old) {
    uint8_t text[TEXT_NUMBER_LIMIT];
    return draft_replace(d, place.offset, place.size,
                         (struct bytes){text, draft_number(d, old, text)});
}

static bool change_number(struct draft *d) {
    uint32_t offset = draft_offset(d, d->size), end = lesser(d->size, offset + SEARCH_LIMIT / 4);
    while (offset < end && !text_is_digit(d->data[offset]))
        offset++;
    if (offset == end)
        return false;
    struct block digits = run_around(d, offset, text_is_digit);
    return put_number(d, digits,
                      text_decimal((struct bytes){d->data + digits.offset, digits.size}));
}

static bool insert_number(struct draft *d) {
    return put_number(d, (struct block){some_gap(d), 0}, 0);
}

const struct edit havoc_edits[EDIT_COUNT] = {
    {flip_bit, 12},     {scramble_byte, 10},     {set_byte, 12},      {step_byte, 10},
    {insert_byte, 10},  {set_boundary_word, 12}, {set_small_word, 8}, {step_word, 6},
    {erase_block, 14},  {cut_tail, 2},           {clone_block, 6},    {copy_block, 6},
    {swap_blocks, 2},   {fill_block, 4},         {insert_block, 4},   {append_block, 2},
    {repeat_block, 2},  {erase_phrase, 3},       {double_phrase, 3},  {splice_insert, 6},
    {splice_over, 5},   {splice_in_place, 5},    {splice_tail, 3},    {splice_phrase, 5},
    {insert_token, 8},  {put_token, 8},          {token_for_name, 3}, {change_number, 3},
    {insert_number, 1}, {resize_item, 4},
};
