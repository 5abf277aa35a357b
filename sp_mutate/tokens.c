#include "sp_mutate/tokens.h"

#include <stdlib.h>
#include <string.h>

struct token {
    uint8_t size;
    bool permanent, offered_again;
    uint8_t data[TOKEN_SIZE_LIMIT];
};

struct tokens {
    struct token *items;
    size_t count, permanent_count;
    size_t permanent_capacity, evictable_capacity;
    size_t hand;     /* The item that eviction looks at next. */
    uint32_t *slots; /* Open addressing: an item's index plus one, or 0. */
    size_t slot_mask;
};

struct tokens *tokens_new(size_t capacity) {
    return tokens_new_evicting(capacity, 0);
}

struct tokens *tokens_new_evicting(size_t permanent_capacity, size_t evictable_capacity) {
    if (permanent_capacity > UINT32_MAX / 8 || evictable_capacity > UINT32_MAX / 8)
        return NULL;
    size_t capacity = permanent_capacity + evictable_capacity;
    struct tokens *tokens = calloc(1, sizeof *tokens);
    if (!tokens)
        return NULL;
    size_t slot_count = 2;
    while (slot_count < 2 * capacity)
        slot_count *= 2;
    tokens->permanent_capacity = permanent_capacity;
    tokens->evictable_capacity = evictable_capacity;
    tokens->slot_mask = slot_count - 1;
    tokens->items = calloc(capacity ? capacity : 1, sizeof *tokens->items);
    tokens->slots = calloc(slot_count, sizeof *tokens->slots);
    if (tokens->items && tokens->slots)
        return tokens;
    tokens_free(tokens);
    return NULL;
}

void tokens_free(struct tokens *tokens) {
    if (!tokens)
        return;
    free(tokens->items);
    free(tokens->slots);
    free(tokens);
}

/* The slot that holds the token, or the empty one where it belongs. */
static uint32_t *find_slot(const struct tokens *tokens, struct bytes token) {
    for (size_t at = bytes_hash(token);; at++) {
        uint32_t *slot = &tokens->slots[at & tokens->slot_mask];
        if (!*slot || bytes_equal(tokens_get(tokens, *slot - 1), token))
            return slot;
    }
}

/* A search ends at an empty slot, so the items that follow the emptied one are placed anew. */
static void unlist(struct tokens *tokens, size_t index) {
    size_t at = (size_t)(find_slot(tokens, tokens_get(tokens, index)) - tokens->slots);
    tokens->slots[at] = 0;
    while (tokens->slots[at = (at + 1) & tokens->slot_mask]) {
        uint32_t moved = tokens->slots[at];
        tokens->slots[at] = 0;
        *find_slot(tokens, tokens_get(tokens, moved - 1)) = moved;
    }
}

/* The clock algorithm: the hand spares a token that was offered again since it last came by, so
 * values that the target keeps comparing with outlast those seen once. Returns the freed index. */
static size_t evict(struct tokens *tokens) {
    for (;;) {
        size_t index = tokens->hand;
        struct token *item = &tokens->items[index];
        tokens->hand = (index + 1) % tokens->count;
        if (!item->permanent && !item->offered_again) {
            unlist(tokens, index);
            return index;
        }
        item->offered_again = false;
    }
}

static bool insert(struct tokens *tokens, struct bytes token, bool permanent) {
    if (token.size == 0 || token.size > TOKEN_SIZE_LIMIT)
        return false;
    uint32_t known = *find_slot(tokens, token);
    if (known) {
        struct token *item = &tokens->items[known - 1];
        tokens->permanent_count += permanent && !item->permanent;
        item->permanent |= permanent;
        item->offered_again = true;
        return false;
    }
    if (!permanent && !tokens->evictable_capacity)
        return false;
    bool fits = permanent || tokens->count - tokens->permanent_count < tokens->evictable_capacity;
    size_t index = fits ? tokens->count++ : evict(tokens);
    struct token *item = &tokens->items[index];
    *item = (struct token){.size = (uint8_t)token.size, .permanent = permanent};
    memcpy(item->data, token.data, token.size);
    tokens->permanent_count += permanent;
    *find_slot(tokens, token) = (uint32_t)index + 1;
    return true;
}

bool tokens_add(struct tokens *tokens, struct bytes token) {
    return insert(tokens, token, !tokens_full(tokens));
}

bool tokens_learn(struct tokens *tokens, struct bytes token) {
    return insert(tokens, token, false);
}

size_t tokens_count(const struct tokens *tokens) {
    return tokens ? tokens->count : 0;
}

bool tokens_full(const struct tokens *tokens) {
    return tokens->permanent_count == tokens->permanent_capacity;
}

size_t tokens_index(const struct tokens *tokens, struct bytes token) {
    uint32_t known = tokens ? *find_slot(tokens, token) : 0;
    return known ? known - 1 : tokens_count(tokens);
}

struct bytes tokens_get(const struct tokens *tokens, size_t index) {
    return (struct bytes){tokens->items[index].data, tokens->items[index].size};
}
