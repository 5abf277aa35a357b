/* feedbacks.h: all feedbacks of a campaign. It bounds their number and their memory, and neither
 * bound counts against a feedback: the scheduler decides who runs. */
#ifndef SP_ENGINE_STATE_FEEDBACKS_H
#define SP_ENGINE_STATE_FEEDBACKS_H

#include "sp_engine/state/feedback.h"

#define FEEDBACKS_LIMIT 32768
#define ANNOTATED_COUNT 2

struct feedbacks;

/* Starts with the two feedbacks that stand for annotations, each with a pool. */
struct feedbacks *feedbacks_new(size_t memory_limit);
void feedbacks_free(struct feedbacks *feedbacks); /* Accepts NULL. */

/* Feedbacks keep their addresses and indices until feedbacks_make_room() drops some. */
size_t feedbacks_count(const struct feedbacks *feedbacks);
struct feedback *feedbacks_get(const struct feedbacks *feedbacks, size_t index);
struct feedback *feedbacks_find(const struct feedbacks *feedbacks, uint64_t id); /* Or NULL. */
struct feedback *feedbacks_annotated(const struct feedbacks *feedbacks, enum sp_cell_source source);

/* Returns the feedback with this identity, which is stale if it had to be added; or NULL if there
 * are FEEDBACKS_LIMIT already. */
struct feedback *feedbacks_add(struct feedbacks *feedbacks,
                               const struct feedback_identity *identity);

/* Near the limit, drops half of them: first the untried, then those least believed in. They may be
 * proposed again. */
void feedbacks_make_room(struct feedbacks *feedbacks);

/* Rises when feedbacks are dropped, or are changed from outside their turns. Whoever does the
 * latter calls feedbacks_note_change(). */
uint64_t feedbacks_changes(const struct feedbacks *feedbacks);
void feedbacks_note_change(struct feedbacks *feedbacks);

/* Gives it a name that no other has, unless it has one. It must not be stale. */
void feedbacks_name(struct feedbacks *feedbacks, struct feedback *feedback,
                    const struct catalog *catalog);

/* Splits the feedbacks, present and future, among instances, given as hashes of their names. */
void feedbacks_divide(struct feedbacks *feedbacks, uint64_t own, const uint64_t *peers,
                      size_t peer_count);

/* The bytes that one pool may take. */
size_t feedbacks_pool_limit(const struct feedbacks *feedbacks);
uint64_t feedbacks_cells(const struct feedbacks *feedbacks); /* In all pools. */
/* The part of recent time that went to all of them. */
double feedbacks_share(const struct feedbacks *feedbacks, uint64_t now_ns);

/* Call after a pool has changed. Over the memory limit, it evicts cells from the pools that are
 * worth least for their size. */
void feedbacks_count_memory(struct feedbacks *feedbacks, struct feedback *feedback);
/* Call instead after its turn. Well before the limit, each new cell takes the place of one from
 * those pools. So the number of cells holds steady, and their inputs have room to grow. */
void feedbacks_trade_cells(struct feedbacks *feedbacks, struct feedback *feedback);

/* A donor is a feedback that advanced lately, whose inputs may help the others. */
void feedbacks_note_donor(struct feedbacks *feedbacks, const struct feedback *feedback);
/* Returns one with cells, or NULL. */
const struct feedback *feedbacks_draw_donor(const struct feedbacks *feedbacks, struct rng *rng);

#endif
