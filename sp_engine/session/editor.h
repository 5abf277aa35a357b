/* editor.h: makes mutants of sessions. Whole events are inserted, dropped, moved and given to other
 * connections, and havoc works on one message at a time, so that those around it stay valid. The
 * mix follows results. Nothing is allocated after editor_new(). */
#ifndef SP_ENGINE_SESSION_EDITOR_H
#define SP_ENGINE_SESSION_EDITOR_H

#include "sp_abi/transcript.h"
#include "sp_mutate/graft.h"
#include "sp_mutate/havoc.h"

/* A mutant needs about this much room beyond its parent's size. */
#define EDITOR_GROWTH 1024

struct editor;

struct editor *editor_new(void);
void editor_free(struct editor *editor); /* Accepts NULL. */

/* From now on few mutants have a second connection. Where each has a process of its own, they share
 * little, and a session with two costs many times as much. */
void editor_favour_one_client(struct editor *editor);

struct editor_request {
    struct bytes parent;
    const struct havoc_sources *sources; /* The partner is a session too. */
    bool at_end; /* Leave the start alone, and go on from the state that it reaches. */
};

/* Leaves from 1 to `capacity` bytes in the buffer, which is not the parent's. */
struct havoc_mutant editor_mutate(struct editor *editor, struct rng *rng,
                                  const struct editor_request *request, uint8_t *buffer,
                                  size_t capacity);

/* Says that a mutant was worth keeping. */
void editor_reward(struct editor *editor, uint64_t recipe);

/* Takes the tokens in the replies, to send them back. */
void editor_learn(struct editor *editor, const struct sp_transcript *transcript);

/* As graft() does, but between events. */
size_t editor_graft(const struct editor *editor, struct rng *rng, struct graft_part scion,
                    struct graft_part stock, uint8_t *buffer, size_t capacity);

#endif
