#include "sp_mutate/tokens.h"

#include <stdlib.h>
#include <string.h>

struct token {
    uint8_t size;
    uint8_t data[TOKEN_SIZE_LIMIT];
};

struct tokens {
    struct token *items;
    size_t count, capacity;
    uint32_t *slots; /* Open addressing: an item's index plus one, or 0. */
    size_t slot_mask;
};

struct tokens *tokens_new(size_t capacity) {
    if (capacity > UINT32_MAX / 4)
        return NULL;
    struct tokens *tokens = calloc(1, sizeof *tokens);
    if (!tokens)
        return NULL;
    size_t slot_count = 2;
    while (slot_count < 2 * capacity)
        slot_count *= 2;
    tokens->capacity = capacity;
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

bool tokens_add(struct tokens *tokens, struct bytes token) {
    if (token.size == 0 || token.size > TOKEN_SIZE_LIMIT || tokens->count == tokens->capacity)
        return false;
    uint32_t *slot = find_slot(tokens, token);
    if (*slot)
        return false;
    struct token *item = &tokens->items[tokens->count++];
    item->size = (uint8_t)token.size;
    memcpy(item->data, token.data, token.size);
    *slot = (uint32_t)tokens->count;
    return true;
}

size_t tokens_count(const struct tokens *tokens) {
    return tokens ? tokens->count : 0;
}

bool tokens_full(const struct tokens *tokens) {
    return tokens->count == tokens->capacity;
}

struct bytes tokens_get(const struct tokens *tokens, size_t index) {
    return (struct bytes){tokens->items[index].data, tokens->items[index].size};
}
