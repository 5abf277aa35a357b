/* messages.h: edits whose unit is a whole message of the input, and a bounded
 * store of messages to draw on. Where messages begin and end is the caller's to
 * find out. Nothing is allocated after message_store_new(). */
#ifndef SP_MUTATE_MESSAGES_H
#define SP_MUTATE_MESSAGES_H

#include "sp_mutate/havoc.h"

#define MESSAGE_SIZE_LIMIT 512
#define SCRIPT_LIMIT 32

/* An input as a series of messages. The last may be whatever was left over. */
struct script {
    uint32_t count;
    struct bytes messages[SCRIPT_LIMIT];
};

struct message_store;

/* Returns NULL if memory is short. */
struct message_store *message_store_new(void);
void message_store_free(struct message_store *store); /* Accepts NULL. */

/* Copies the message. A few are kept for each `type`, so that a common type does
 * not crowd out a rare one, and refused ones never displace accepted ones. */
void message_store_add(struct message_store *store, struct rng *rng, struct bytes message,
                       int64_t type, bool accepted);
uint32_t message_store_count(const struct message_store *store);

/* The size of a stored message that `input` begins with, or 0. */
size_t message_store_match(const struct message_store *store, struct bytes input);

struct message_request {
    const struct script *parent; /* Not empty. */
    const struct message_store *store;
    struct havoc *havoc;
    const struct havoc_sources *sources;
    const struct script *partner; /* If not NULL, new messages come from here and not the store. */
};

/* Inserts, repeats, deletes, swaps and splices messages, and now and then edits
 * inside one. Returns a size from 1 to `capacity`. */
size_t messages_mutate(struct rng *rng, const struct message_request *request, uint8_t *buffer,
                       size_t capacity);

#endif
