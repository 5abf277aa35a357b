#include "sp_engine/session/wording.h"

#include "sp_base/alloc.h"
#include "sp_mutate/solver.h"
#include "sp_mutate/word.h"

/* A message's own length is looked for so far into it. */
#define HEADER_BYTES 12

/* Most edits grow a message by little. One in so many may make it long. */
#define LONG_EVERY 16
#define LONG_BYTES 1024

static uint8_t *take_room(struct wording *wording, size_t size) {
    if (size > wording->room_size)
        return NULL;
    wording->room_size -= size;
    wording->room += size;
    return wording->room - size;
}

/* The widest field that holds the size of what follows it, or of the whole. */
static bool find_own_length(struct bytes message, struct length_field *field) {
    for (uint8_t width = 4; width; width /= 2)
        for (uint32_t end = width; end < MIN(message.size, HEADER_BYTES); end++)
            for (int big_endian = 1; big_endian >= (width == 1); big_endian--) {
                uint64_t value = word_load(message.data + end - width, width, big_endian);
                *field = (struct length_field){end - width,  value == message.size ? 0 : end,
                                               message.size, width,
                                               big_endian,   0};
                if (value == message.size - field->begin)
                    return true;
            }
    return false;
}

/* What is known of the session, as far as it lies in one message. */
struct insight {
    struct havoc_sources sources;
    uint32_t hot[SOLVER_HOT_LIMIT];
    struct length_field lengths[SIZING_FIELD_LIMIT + 1];
};

static void narrow(const struct wording *wording, struct bytes message, struct insight *insight) {
    const struct havoc_sources *all = wording->sources;
    struct havoc_sources *own = &insight->sources;
    *own = (struct havoc_sources){all->user, all->learnt, .lengths = insight->lengths,
                                  .hot = insight->hot};
    uintptr_t start = (uintptr_t)message.data - (uintptr_t)wording->session.data;
    bool is_parents = start < wording->session.size;
    for (size_t i = 0; is_parents && i < MIN(all->hot_count, SOLVER_HOT_LIMIT); i++)
        if (all->hot[i] - start < message.size)
            insight->hot[own->hot_count++] = all->hot[i] - start;
    struct length_field whole;
    bool has_whole = find_own_length(message, &whole);
    for (size_t i = 0; is_parents && i < MIN(all->length_count, SIZING_FIELD_LIMIT); i++) {
        struct length_field field = all->lengths[i];
        if (field.offset - start >= message.size || field.begin < start ||
            field.end > start + message.size)
            continue;
        field.offset -= start, field.begin -= start, field.end -= start;
        has_whole &= field.offset + field.width <= whole.offset ||
                     whole.offset + whole.width <= field.offset;
        insight->lengths[own->length_count++] = field;
    }
    if (has_whole)
        insight->lengths[own->length_count++] = whole;
}

bool wording_havoc(struct wording *wording, struct bytes *message, struct bytes partner) {
    size_t capacity =
        message->size + (rng_below(wording->rng, LONG_EVERY) ? message->size / 4 + 32 : LONG_BYTES);
    uint8_t *body = take_room(wording, capacity);
    if (!body)
        return false;
    struct insight insight;
    narrow(wording, *message, &insight);
    insight.sources.partner = partner;
    if (message->size)
        memcpy(body, message->data, message->size);
    struct havoc_mutant mutant =
        havoc_mutate(wording->havoc, wording->rng, &insight.sources, body, message->size, capacity);
    wording->recipe = mutant.recipe;
    *message = (struct bytes){body, mutant.size};
    return true;
}

static bool is_in_word(uint8_t byte) {
    return byte > ' ' && byte < 0x7f && !strchr("\"&',/:;=?", byte);
}

/* The first word is most often a command, and is chosen as often as all the others. */
struct bytes wording_draw_word(struct rng *rng, struct bytes message) {
    size_t start = rng_percent(rng, 50) ? 0 : rng_below(rng, message.size);
    while (start && is_in_word(message.data[start - 1]))
        start--;
    while (start < message.size && !is_in_word(message.data[start]))
        start++;
    size_t end = start;
    while (end < message.size && is_in_word(message.data[end]))
        end++;
    return (struct bytes){message.data + start, end - start};
}

bool wording_replace(struct wording *wording, struct bytes *message, struct bytes text,
                     size_t stands_for) {
    struct bytes old = wording_draw_word(wording->rng, *message);
    if (stands_for && stands_for <= message->size && (!old.size || rng_percent(wording->rng, 50)))
        old = (struct bytes){
            message->data + rng_below(wording->rng, message->size - stands_for + 1), stands_for};
    size_t size = message->size - old.size + text.size, before = old.data - message->data;
    uint8_t *body = old.size && text.size ? take_room(wording, size) : NULL;
    if (!body)
        return false;
    memcpy(mempcpy(mempcpy(body, message->data, before), text.data, text.size), old.data + old.size,
           message->size - before - old.size);
    struct insight insight;
    narrow(wording, *message, &insight);
    struct resize resize = {before, old.size, stands_for ? stands_for : text.size};
    for (size_t i = 0; i < insight.sources.length_count; i++)
        if (insight.lengths[i].offset < before)
            size = lengths_follow(&insight.lengths[i], 1, &resize, 1, body, size, size);
    *message = (struct bytes){body, size};
    return true;
}

bool wording_join(struct wording *wording, struct bytes *message, struct bytes next) {
    uint8_t *body =
        message->size && next.size ? take_room(wording, message->size + next.size) : NULL;
    if (!body)
        return false;
    memcpy(mempcpy(body, message->data, message->size), next.data, next.size);
    *message = (struct bytes){body, message->size + next.size};
    return true;
}
