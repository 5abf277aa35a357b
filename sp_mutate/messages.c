#include "sp_mutate/messages.h"

#include <stdlib.h>
#include <string.h>

#define TYPE_LIMIT 128
#define VARIANTS 3

struct message {
    uint16_t size;
    uint8_t data[MESSAGE_SIZE_LIMIT];
};

struct type {
    int64_t value;
    uint32_t count;
    struct message variants[VARIANTS];
};

struct message_store {
    /* Refused messages are kept too: many need an earlier one to be accepted. */
    struct rack {
        uint32_t count;
        struct type types[TYPE_LIMIT];
    } refused, accepted;
};

struct message_store *message_store_new(void) {
    return calloc(1, sizeof(struct message_store));
}

void message_store_free(struct message_store *store) {
    free(store);
}

static bool begins_with(struct bytes input, const struct message *message) {
    return message->size <= input.size && memcmp(input.data, message->data, message->size) == 0;
}

static struct type *type_in(struct rack *rack, struct rng *rng, int64_t value) {
    for (uint32_t i = 0; i < rack->count; i++)
        if (rack->types[i].value == value)
            return &rack->types[i];
    struct type *type =
        &rack->types[rack->count < TYPE_LIMIT ? rack->count++ : rng_below(rng, TYPE_LIMIT)];
    type->value = value;
    type->count = 0;
    return type;
}

void message_store_add(struct message_store *store, struct rng *rng, struct bytes message,
                       int64_t value, bool accepted) {
    if (!message.size || message.size > MESSAGE_SIZE_LIMIT)
        return;
    struct type *type = type_in(accepted ? &store->accepted : &store->refused, rng, value);
    for (uint32_t i = 0; i < type->count; i++)
        if (type->variants[i].size == message.size && begins_with(message, &type->variants[i]))
            return;
    /* The first stays: it is the likeliest to have come from a valid seed. */
    uint32_t place = type->count < VARIANTS ? type->count++ : 1 + rng_below(rng, VARIANTS - 1);
    type->variants[place].size = (uint16_t)message.size;
    memcpy(type->variants[place].data, message.data, message.size);
}

uint32_t message_store_count(const struct message_store *store) {
    return store->accepted.count + store->refused.count;
}

size_t message_store_match(const struct message_store *store, struct bytes input) {
    for (uint32_t i = 0; i < store->accepted.count; i++) {
        const struct type *type = &store->accepted.types[i];
        for (uint32_t k = 0; k < type->count; k++)
            if (begins_with(input, &type->variants[k]))
                return type->variants[k].size;
    }
    return 0;
}

/* A few messages in a row, since the partner's may have been cut too finely. */
static struct bytes draw_stretch(struct rng *rng, const struct script *partner) {
    uint32_t count = rng_scaled(rng, partner->count);
    const struct bytes *first = &partner->messages[rng_below(rng, partner->count - count + 1)];
    const struct bytes *last = first + count - 1;
    return (struct bytes){first->data, last->data + last->size - first->data};
}

static struct bytes draw(struct rng *rng, const struct message_request *request) {
    if (request->partner)
        return draw_stretch(rng, request->partner);
    const struct message_store *store = request->store;
    const struct rack *rack = &store->accepted;
    if (!rack->count || (store->refused.count && rng_percent(rng, 15)))
        rack = &store->refused;
    if (!rack->count)
        return request->parent->messages[rng_below(rng, request->parent->count)];
    /* The earliest refused types are the seeds', which are well formed. */
    uint32_t index =
        rack == &store->refused ? rng_scaled(rng, rack->count) - 1 : rng_below(rng, rack->count);
    const struct type *type = &rack->types[index];
    const struct message *message = &type->variants[rng_below(rng, type->count)];
    return (struct bytes){message->data, message->size};
}

static void insert(struct script *script, uint32_t at, struct bytes message) {
    if (script->count == SCRIPT_LIMIT)
        return;
    memmove(&script->messages[at + 1], &script->messages[at],
            (script->count++ - at) * sizeof message);
    script->messages[at] = message;
}

static void swap(struct bytes *a, struct bytes *b) {
    struct bytes held = *a;
    *a = *b;
    *b = held;
}

static void edit(struct script *script, struct rng *rng, const struct message_request *request) {
    uint32_t at = rng_below(rng, script->count);
    struct bytes *chosen = &script->messages[at];
    switch (rng_below(rng, 10)) {
    case 0:
        insert(script, at, draw(rng, request));
        break;
    case 1:
        insert(script, at + 1 + rng_below(rng, script->count - at), *chosen);
        break;
    case 2:
        if (script->count > 1)
            memmove(chosen, chosen + 1, (--script->count - at) * sizeof *chosen);
        break;
    case 3:
        swap(chosen, &script->messages[rng_below(rng, script->count)]);
        break;
    case 4:
        *chosen = draw(rng, request);
        break;
    case 5: /* A new ending. */
        script->count = at;
        __attribute__((fallthrough));
    default:
        for (uint32_t left = rng_scaled(rng, 4); left > 0; left--)
            insert(script, script->count, draw(rng, request));
    }
}

size_t messages_mutate(struct rng *rng, const struct message_request *request, uint8_t *buffer,
                       size_t capacity) {
    struct script script = *request->parent;
    for (uint32_t left = rng_scaled(rng, 2); left > 0; left--)
        edit(&script, rng, request);
    uint32_t varied = rng_percent(rng, 40) ? script.count - rng_scaled(rng, script.count) : ~0U;
    size_t size = 0;
    for (uint32_t i = 0; i < script.count && size < capacity; i++) {
        struct bytes message = script.messages[i];
        size_t fitting = message.size < capacity - size ? message.size : capacity - size;
        memcpy(buffer + size, message.data, fitting);
        /* With no room to grow, most edits keep a length field true. */
        if (i == varied)
            fitting =
                havoc_mutate(request->havoc, rng, request->sources, buffer + size, fitting, fitting)
                    .size;
        size += fitting;
    }
    return size;
}
