/* tokens.h: a bounded set of short byte strings, for mutations to insert. */
#ifndef SP_MUTATE_TOKENS_H
#define SP_MUTATE_TOKENS_H

#include "sp_mutate/bytes.h"
#include "sp_mutate/rng.h"

#define TOKEN_SIZE_LIMIT 128

struct tokens;

/* Returns NULL if memory is short. */
struct tokens *tokens_new(size_t capacity);
void tokens_free(struct tokens *tokens); /* Accepts NULL. */

/* Copies the token. Returns false if it is known, empty, too long or does not fit. */
bool tokens_add(struct tokens *tokens, struct bytes token);
size_t tokens_count(const struct tokens *tokens); /* 0 for NULL. */
bool tokens_full(const struct tokens *tokens);
struct bytes tokens_get(const struct tokens *tokens, size_t index);

#endif
