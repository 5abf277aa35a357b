/* wording.h: edits within one message of a session. */
#ifndef SP_ENGINE_SESSION_WORDING_H
#define SP_ENGINE_SESSION_WORDING_H

#include "sp_mutate/havoc.h"

struct wording {
    struct havoc *havoc;
    struct rng *rng;
    const struct havoc_sources *sources; /* Their offsets are into `session`. */
    struct bytes session;
    uint8_t *room; /* For new bodies, of which each takes a part. */
    size_t room_size;
    uint64_t recipe; /* Of the last havoc. */
};

/* Each gives `*message` a new body, or returns false. A length near its start that counts the rest
 * of it is mostly kept true. `partner` is another message, to splice from. */
bool wording_havoc(struct wording *wording, struct bytes *message, struct bytes partner);

/* Puts the text in place of a word, or in binary data over as many bytes as it `stands_for`. */
bool wording_replace(struct wording *wording, struct bytes *message, struct bytes text,
                     size_t stands_for);

bool wording_join(struct wording *wording, struct bytes *message, struct bytes next);

/* Any one of them; empty if there is none. */
struct bytes wording_draw_word(struct rng *rng, struct bytes message);

#endif
