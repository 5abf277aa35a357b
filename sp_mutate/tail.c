#include "sp_mutate/tail.h"

#include "sp_mutate/mix.h"
#include "sp_mutate/word.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define RECIPES_KEPT 8
#define REPEAT_PERCENT 40
#define MOVE_LIMIT 64
#define MOVE_SIZE_LIMIT 128
#define REWIND_LIMIT 256
#define HEADER_LIMIT 16
#define OVERHEAD_LIMIT 32

/* What becomes of the parent's bytes beyond the place of the edit. */
enum setting { AT_END, OVERWRITING, INSERTING, BEFORE_TRAILER, SETTINGS };

struct tail {
    struct mix edits, rewinds, ends, settings;
    uint32_t moves_learnt, successes;
    uint32_t trailer; /* The bytes that followed the last insertion that was a step forward. */
    uint16_t recipes[RECIPES_KEPT]; /* Of the last steps forward. */
    struct move {
        uint8_t size;
        uint8_t data[MOVE_SIZE_LIMIT];
    } moves[MOVE_LIMIT];
};

/* A mutant in the making. Mirrored ones are held reversed until they are done. */
struct sprout {
    const struct tail *tail;
    const struct tail_request *request;
    struct rng *rng;
    uint8_t *data;
    uint32_t size, capacity;
    uint32_t parent_size; /* Bytes beyond `size` are the parent's until overwritten. */
    uint32_t rest;        /* Where in the parent the bytes to put after the edit begin. */
};

static void reverse(uint8_t *data, size_t size) {
    for (size_t i = 0; i < size / 2; i++) {
        uint8_t held = data[i];
        data[i] = data[size - 1 - i];
        data[size - 1 - i] = held;
    }
}

static void put(struct sprout *s, uint64_t byte) {
    if (s->size < s->capacity)
        s->data[s->size++] = (uint8_t)byte;
}

static void put_bytes(struct sprout *s, const uint8_t *data, size_t size) {
    uint32_t fitting = lesser(size, s->capacity - s->size);
    memmove(s->data + s->size, data, fitting);
    s->size += fitting;
}

/* Bytes from elsewhere, which must read the right way round in the end. */
static void put_foreign(struct sprout *s, const uint8_t *data, size_t size) {
    uint32_t start = s->size;
    put_bytes(s, data, size);
    if (s->request->mirrored)
        reverse(s->data + start, s->size - start);
}

/* Recent bytes are the likeliest to suit the present state. */
static uint32_t recent_offset(struct sprout *s, uint32_t size) {
    return size - rng_scaled(s->rng, size);
}

static void change_byte(struct sprout *s, uint32_t offset) {
    uint64_t random = rng_next(s->rng);
    uint8_t *byte = &s->data[offset];
    switch (random & 7) {
    case 0:
        *byte ^= 1U << (random >> 8 & 7);
        break;
    case 1:
        *byte += (random >> 8 & 7) - 4 + (random >> 10 & 1);
        break;
    case 2:
        *byte = s->data[rng_below(s->rng, s->size)];
        break;
    case 3:
        *byte = random >> 8 & 15;
        break;
    default:
        *byte = (uint8_t)(random >> 8);
    }
}

/* What has just been appended is often nearly right. */
static void maybe_vary(struct sprout *s, uint32_t start) {
    while (s->size > start && rng_percent(s->rng, 40))
        change_byte(s, start + rng_below(s->rng, s->size - start));
}

static void append_random(struct sprout *s) {
    for (uint32_t left = 1 + rng_scaled(s->rng, 32) - rng_below(s->rng, 2); left > 0; left--)
        put(s, rng_next(s->rng));
}

/* Commands, indices and lengths are mostly small. */
static void append_small(struct sprout *s) {
    for (uint32_t left = rng_scaled(s->rng, 16); left > 0; left--)
        put(s, rng_scaled(s->rng, 32) - 1);
}

/* The parent's bytes are the alphabet that the target is known to accept. */
static void append_own_bytes(struct sprout *s) {
    struct bytes alphabet = s->request->parent;
    if (s->request->sources->partner.size && rng_percent(s->rng, 20))
        alphabet = s->request->sources->partner;
    for (uint32_t left = rng_scaled(s->rng, 16); left > 0; left--)
        put(s, alphabet.data[rng_below(s->rng, (uint32_t)alphabet.size)]);
}

static void append_own_block(struct sprout *s) {
    uint32_t start = s->size;
    uint32_t size = rng_scaled(s->rng, lesser(s->parent_size, MOVE_SIZE_LIMIT));
    uint32_t from = s->parent_size - size;
    if (rng_percent(s->rng, 60))
        from = rng_below(s->rng, from + 1);
    put_bytes(s, s->data + from, size);
    for (uint32_t repeats = rng_percent(s->rng, 25) ? rng_scaled(s->rng, 8) : 0; repeats--;)
        put_bytes(s, s->data + start, lesser(size, s->size - start));
    maybe_vary(s, start);
}

struct bytes tail_draw_move(const struct tail *tail, struct rng *rng) {
    const struct move *move = &tail->moves[rng_below(rng, lesser(tail->moves_learnt, MOVE_LIMIT))];
    return (struct bytes){move->data, move->size};
}

static void append_moves(struct sprout *s) {
    if (!s->tail->moves_learnt) {
        append_random(s);
        return;
    }
    for (uint32_t left = rng_scaled(s->rng, 4); left > 0; left--) {
        struct bytes move = tail_draw_move(s->tail, s->rng);
        uint32_t start = s->size;
        put_bytes(s, move.data, move.size);
        maybe_vary(s, start);
    }
}

static void append_run(struct sprout *s) {
    for (uint32_t runs = rng_scaled(s->rng, 4); runs > 0; runs--) {
        uint64_t byte = rng_next(s->rng);
        if (rng_percent(s->rng, 60))
            byte = s->request->parent.data[rng_below(s->rng, s->parent_size)];
        for (uint32_t left = 1 + rng_scaled(s->rng, 24); left > 0; left--)
            put(s, byte);
    }
}

uint8_t tail_draw_separator(struct bytes text, struct rng *rng) {
    static const char usual[] = "\n\n\n\n  ,;";
    for (int tries = text.size && rng_percent(rng, 70) ? 8 : 0; tries > 0; tries--) {
        uint8_t byte = text.data[text.size - rng_scaled(rng, lesser(text.size, 64))];
        if (byte < 128 && !isalnum(byte))
            return byte;
    }
    return usual[rng_below(rng, sizeof usual)];
}

static bool put_token(struct sprout *s) {
    const struct tokens *tokens = s->request->sources->user;
    if (!tokens || !tokens_count(tokens) || rng_percent(s->rng, 50))
        tokens = s->request->sources->learnt;
    if (!tokens || !tokens_count(tokens))
        return false;
    struct bytes token = tokens_get(tokens, rng_below(s->rng, (uint32_t)tokens_count(tokens)));
    put_foreign(s, token.data, token.size);
    return true;
}

static void append_token(struct sprout *s) {
    if (!put_token(s) || rng_percent(s->rng, 50))
        append_own_block(s);
}

/* Cutting takes the last line's end off, and no compare shows what a reader splits at. */
static void append_words(struct sprout *s) {
    uint8_t separator = tail_draw_separator(s->request->parent, s->rng);
    for (uint32_t left = rng_scaled(s->rng, 4); left > 0; left--) {
        if (!s->size || s->data[s->size - 1] != separator)
            put(s, separator);
        if (rng_percent(s->rng, 30) || !put_token(s))
            put(s, '0' + rng_below(s->rng, 10));
    }
    if (rng_percent(s->rng, 50))
        put(s, separator);
}

/* The bytes from one of the parent's separators to the next, the separator first. A text without
 * it is one record. Returns the number of bytes put. */
static uint32_t put_own_record(struct sprout *s, uint8_t separator, uint32_t at) {
    struct bytes parent = s->request->parent;
    uint32_t start = at, end = at, before = s->size;
    while (start > 0 && parent.data[start - 1] != separator && at - start < MOVE_SIZE_LIMIT)
        start--;
    while (end < parent.size && parent.data[end] != separator && end - at < MOVE_SIZE_LIMIT)
        end++;
    if (!s->size || s->data[s->size - 1] != separator)
        put(s, separator);
    put_foreign(s, parent.data + start, end - start);
    return s->size - before;
}

/* The parent's own lines or list items are well formed. In each copy, one place may get another
 * digit, so that a single mutant tries many orders of numbered records. */
static void append_records(struct sprout *s) {
    uint8_t separator = tail_draw_separator(s->request->parent, s->rng);
    bool renumber = rng_percent(s->rng, 50);
    for (uint32_t left = rng_scaled(s->rng, 16); left > 0; left--) {
        uint32_t size = put_own_record(s, separator, rng_below(s->rng, s->parent_size));
        for (uint32_t at = s->size - size; renumber && at < s->size; at++)
            if (isdigit(s->data[at]) && (at + 1 == s->size || !isdigit(s->data[at + 1])) &&
                rng_percent(s->rng, 75)) {
                s->data[at] = '0' + rng_below(s->rng, 10);
                break;
            }
    }
}

/* Part of the parent. */
struct stretch {
    uint32_t start, end;
};

/* The letters and digits at `at`, or else the nearest before it. May be empty. */
static struct stretch word_near(struct bytes text, uint32_t at) {
    struct stretch word = {0, at};
    while (word.end > 0 && !isalnum(text.data[word.end - 1]))
        word.end--;
    while (word.end > 0 && word.end < text.size && isalnum(text.data[word.end]))
        word.end++;
    for (word.start = word.end; word.start > 0 && isalnum(text.data[word.start - 1]);)
        word.start--;
    return word;
}

static bool is_one_of(uint8_t byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

/* Takes in the word's quotes, and if asked the brackets around it. */
static struct stretch item_around(struct bytes text, struct stretch item, bool with_brackets) {
    if (item.start && item.end < text.size && text.data[item.end] == text.data[item.start - 1] &&
        (text.data[item.end] == '"' || text.data[item.end] == '\''))
        item = (struct stretch){item.start - 1, item.end + 1};
    if (!with_brackets)
        return item;
    struct stretch outer = item;
    while (outer.start > 0 && !is_one_of(text.data[outer.start - 1], "{[(<"))
        outer.start--;
    while (outer.end < text.size && !is_one_of(text.data[outer.end], "}])>"))
        outer.end++;
    return outer.start && outer.end < text.size ? (struct stretch){outer.start - 1, outer.end + 1}
                                                : item;
}

/* Adds items to a list in text, after the last one before the edit. Each is a copy of that one with
 * another word in it. Items that were rewound over are dropped. What follows them is kept, so the
 * list stays closed. */
static void extend_list(struct sprout *s) {
    struct bytes text = s->request->parent;
    bool with_brackets = rng_percent(s->rng, 30);
    struct stretch word = word_near(text, s->size), item = item_around(text, word, with_brackets);
    if (word.start == word.end || s->request->mirrored) {
        append_words(s);
        return;
    }
    uint8_t separator =
        item.start && is_one_of(text.data[item.start - 1], ",; \n") && rng_percent(s->rng, 75)
            ? text.data[item.start - 1]
            : ',';
    s->size = item.end;
    s->rest = item_around(text, word_near(text, s->rest), with_brackets).end;
    struct bytes partner = s->request->sources->partner;
    struct bytes source = partner.size && rng_percent(s->rng, 50) ? partner : text;
    bool is_foreign = rng_percent(s->rng, 25), is_number = isdigit(text.data[word.start]);
    for (uint32_t left = is_foreign ? 1 : rng_scaled(s->rng, 6); left > 0; left--) {
        struct stretch other = word_near(source, 1 + rng_below(s->rng, source.size));
        put(s, separator);
        put_bytes(s, text.data + item.start, word.start - item.start);
        if (is_number && rng_percent(s->rng, 50))
            put(s, '0' + rng_below(s->rng, 10));
        else if (!is_foreign || !put_token(s))
            put_bytes(s, source.data + other.start, other.end - other.start);
        put_bytes(s, text.data + word.end, item.end - word.end);
    }
}

static void append_partner(struct sprout *s) {
    struct bytes partner = s->request->sources->partner;
    if (!partner.size) {
        append_random(s);
        return;
    }
    uint32_t start = s->size;
    uint32_t size = lesser(partner.size, TAIL_GROWTH_LIMIT);
    if (rng_percent(s->rng, 50))
        size = rng_scaled(s->rng, size);
    put_foreign(s, partner.data + (s->request->mirrored ? 0 : partner.size - size), size);
    maybe_vary(s, start);
}

static void havoc_from(struct sprout *s, uint32_t start) {
    uint32_t capacity = lesser(s->capacity - start, s->size - start + 32);
    if (!capacity)
        return;
    s->size = start + (uint32_t)havoc_mutate(s->request->havoc, s->rng, s->request->sources,
                                             s->data + start, s->size - start, capacity)
                          .size;
}

static void havoc_end(struct sprout *s) {
    havoc_from(s, s->size ? s->size - rng_scaled(s->rng, lesser(s->size, 64)) : 0);
}

static void havoc_all(struct sprout *s) {
    havoc_from(s, 0);
}

/* Takes another turning some way back, and plays the rest as before. */
static void change_earlier(struct sprout *s) {
    if (s->size)
        change_byte(s, recent_offset(s, s->size));
    if (!s->size || rng_percent(s->rng, 50))
        append_own_bytes(s);
}

/* A state reached in fewer steps leaves more room for what follows. */
static void remove_block(struct sprout *s) {
    if (s->size < 2) {
        append_random(s);
        return;
    }
    uint32_t size = rng_scaled(s->rng, lesser(s->size - 1, 8));
    uint32_t at = recent_offset(s, s->size - size + 1);
    memmove(s->data + at, s->data + at + size, s->size - at - size);
    s->size -= size;
}

static const struct {
    void (*apply)(struct sprout *s);
    uint8_t weight;
} edits[] = {
    {append_random, 20}, {append_small, 4},   {append_own_bytes, 10}, {append_own_block, 10},
    {append_moves, 16},  {append_run, 5},     {append_token, 5},      {append_partner, 6},
    {havoc_end, 7},      {havoc_all, 6},      {change_earlier, 5},    {remove_block, 6},
    {append_words, 5},   {append_records, 8}, {extend_list, 8},
};
#define EDITS (sizeof edits / sizeof edits[0])

struct tail *tail_new(void) {
    struct tail *tail = calloc(1, sizeof *tail);
    if (!tail)
        return NULL;
    uint8_t weights[EDITS];
    for (size_t i = 0; i < EDITS; i++)
        weights[i] = edits[i].weight;
    mix_init(&tail->edits, weights, EDITS);
    mix_init(&tail->rewinds, (const uint8_t[]){3, 2}, 2);
    mix_init(&tail->ends, (const uint8_t[]){9, 1}, 2);
    mix_init(&tail->settings, (const uint8_t[]){14, 1, 1, 2}, SETTINGS);
    return tail;
}

void tail_free(struct tail *tail) {
    free(tail);
}

bool tail_choose_mirrored(struct tail *tail, struct rng *rng, uint32_t mutants) {
    uint32_t end = mix_pick(&tail->ends, rng);
    mix_use(&tail->ends, end, mutants);
    return end;
}

/* Takes a number in the header that is a little below the parent's size for a length. */
static void follow_length(struct sprout *s, uint32_t header_size) {
    uint32_t start = (uint32_t)rng_next(s->rng);
    for (uint32_t i = 0; i < HEADER_LIMIT * 8; i++) {
        uint32_t guess = (start + i) % (HEADER_LIMIT * 8), offset = guess / 8,
                 width = 1U << guess / 2 % 4;
        if (offset + width > header_size)
            continue;
        uint64_t length = word_load(s->data + offset, width, guess % 2);
        if (length && length <= s->parent_size && s->parent_size - length <= OVERHEAD_LIMIT) {
            word_store(s->data + offset, width, guess % 2, length + s->size - s->parent_size);
            return;
        }
    }
}

/* The frontier is seldom far beyond where the last edit began. */
static uint32_t place_inside(struct sprout *s) {
    uint32_t focus = s->request->focus;
    if (!focus || rng_percent(s->rng, 10))
        return rng_percent(s->rng, 50) ? rng_scaled(s->rng, s->size)
                                       : s->size + 1 - rng_scaled(s->rng, s->size);
    return lesser(focus + rng_scaled(s->rng, 16), s->size);
}

static uint32_t place_for(struct sprout *s, enum setting setting) {
    if (setting == BEFORE_TRAILER) /* Such as a closing bracket, which cutting has to leave. */
        return s->size - lesser(rng_percent(s->rng, 70) ? s->tail->trailer + !s->tail->trailer
                                                        : rng_scaled(s->rng, 8),
                                s->size);
    return setting == AT_END ? s->size : place_inside(s);
}

static void put_rest(struct sprout *s, enum setting setting) {
    if (setting == OVERWRITING)
        s->rest = s->size = lesser(s->size, s->parent_size);
    uint32_t edited = s->size;
    put_bytes(s, s->request->parent.data + s->rest, s->parent_size - s->rest);
    if (s->size != s->parent_size && rng_percent(s->rng, 75))
        follow_length(s, lesser(edited, s->rest));
}

struct havoc_mutant tail_mutate(struct tail *tail, struct rng *rng,
                                const struct tail_request *request, uint8_t *buffer,
                                size_t capacity) {
    uint32_t size = (uint32_t)request->parent.size;
    struct sprout s = {tail, request, rng, buffer, size, lesser(capacity, size + TAIL_GROWTH_LIMIT),
                       size, size};
    memcpy(buffer, request->parent.data, size);
    uint32_t edit = mix_pick(&tail->edits, rng), rewind = mix_pick(&tail->rewinds, rng);
    uint32_t setting = mix_pick(&tail->settings, rng);
    if (tail->successes && rng_percent(rng, REPEAT_PERCENT)) {
        uint32_t recipe = tail->recipes[rng_below(rng, lesser(tail->successes, RECIPES_KEPT))];
        edit = recipe >> 4;
        setting = recipe >> 2 & 3;
        rewind = recipe >> 1 & 1;
    }
    setting = request->mirrored ? AT_END : setting;
    mix_use(&tail->edits, edit, 1);
    mix_use(&tail->rewinds, rewind, 1);
    mix_use(&tail->settings, setting, 1);
    if (request->mirrored)
        reverse(buffer, size);
    uint32_t place = s.size = s.rest = place_for(&s, setting);
    if (rewind && place)
        s.size -= rng_scaled(rng, lesser(place, REWIND_LIMIT));
    uint64_t focus = setting == AT_END ? 0 : s.size;
    edits[edit].apply(&s);
    if (s.rest != place) {
        focus = s.rest;
        setting = BEFORE_TRAILER;
    }
    uint32_t trailer = setting >= INSERTING ? lesser(size - s.rest, UINT16_MAX) : 0;
    if (setting != AT_END)
        put_rest(&s, setting);
    if (request->mirrored)
        reverse(buffer, s.size);
    return (struct havoc_mutant){s.size, focus << 32 | trailer << 16 | edit << 4 | setting << 2 |
                                             rewind << 1 | request->mirrored};
}

bool tail_is_worth_running(struct bytes parent, struct bytes mutant, double cheap_size,
                           struct rng *rng) {
    if ((double)mutant.size <= cheap_size)
        return true;
    double own_size = (double)(mutant.size - bytes_common_prefix(parent, mutant));
    return rng_unit(rng) * own_size < cheap_size;
}

uint32_t tail_focus(uint64_t recipe) {
    return recipe >> 32;
}

uint32_t tail_trailer(const struct tail *tail) {
    return tail->trailer;
}

void tail_reward(struct tail *tail, uint64_t recipe, double pay) {
    if (pay >= 1) {
        tail->recipes[tail->successes++ % RECIPES_KEPT] = (uint16_t)recipe;
        tail->trailer = (uint32_t)recipe >> 16;
    }
    mix_pay(&tail->edits, (uint16_t)recipe >> 4, pay);
    mix_pay(&tail->settings, recipe >> 2 & 3, pay);
    mix_pay(&tail->rewinds, recipe >> 1 & 1, pay);
    mix_pay(&tail->ends, recipe & 1, pay);
}

void tail_learn_move(struct tail *tail, struct bytes bytes, bool mirrored) {
    if (!bytes.size || bytes.size > MOVE_SIZE_LIMIT)
        return;
    struct move move = {.size = (uint8_t)bytes.size};
    memcpy(move.data, bytes.data, bytes.size);
    if (mirrored)
        reverse(move.data, move.size);
    for (uint32_t i = 0; i < lesser(tail->moves_learnt, MOVE_LIMIT); i++)
        if (memcmp(&tail->moves[i], &move, 1 + bytes.size) == 0)
            return;
    tail->moves[tail->moves_learnt++ % MOVE_LIMIT] = move;
}

void tail_update(struct tail *tail) {
    mix_update(&tail->edits);
    mix_update(&tail->rewinds);
    mix_update(&tail->ends);
    mix_update(&tail->settings);
}
