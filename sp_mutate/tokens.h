/* tokens.h: a bounded set of short byte strings, for mutations to insert.
 *
 * A token is either permanent, like those of a user's dictionary and the compiler's constants,
 * or evictable, like the operands seen at run time. Each kind has room of its own, so neither
 * can crowd the other out. Only creating a set allocates, and eviction uses no randomness. */
#ifndef SP_MUTATE_TOKENS_H
#define SP_MUTATE_TOKENS_H

#include "sp_mutate/bytes.h"
#include "sp_mutate/rng.h"

#define TOKEN_SIZE_LIMIT 128

struct tokens;

/* These return NULL if memory is short. The first has room for permanent tokens only. */
struct tokens *tokens_new(size_t capacity);
struct tokens *tokens_new_evicting(size_t permanent_capacity, size_t evictable_capacity);
void tokens_free(struct tokens *tokens); /* Accepts NULL. */

/* Copies the token as a permanent one, or as an evictable one if tokens_full(). Returns false
 * if it is known, empty, too long or does not fit. A known token becomes permanent too. */
bool tokens_add(struct tokens *tokens, struct bytes token);

/* Copies the token as an evictable one, if need be in the place of one that has not been
 * offered lately. Returns false as tokens_add() does. */
bool tokens_learn(struct tokens *tokens, struct bytes token);

size_t tokens_count(const struct tokens *tokens); /* 0 for NULL. */
bool tokens_full(const struct tokens *tokens);    /* No more permanent tokens fit. */

/* tokens_count() if it is not there. Accepts NULL. */
size_t tokens_index(const struct tokens *tokens, struct bytes token);

/* The bytes are borrowed until the next token is added or learnt. */
struct bytes tokens_get(const struct tokens *tokens, size_t index);

#endif
