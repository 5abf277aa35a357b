/* feedbacks.h: all feedbacks of a campaign, and whose turn it is. Each gets time in
 * proportion to its weight. Their number and their memory are bounded. */
#ifndef SP_ENGINE_STATE_FEEDBACKS_H
#define SP_ENGINE_STATE_FEEDBACKS_H

#include "sp_engine/state/feedback.h"

#define FEEDBACKS_LIMIT 8192

struct feedbacks;

/* Starts with the two feedbacks that stand for annotations, each with a pool. */
struct feedbacks *feedbacks_new(size_t memory_limit);
void feedbacks_free(struct feedbacks *feedbacks); /* Accepts NULL. */

/* Feedbacks keep their addresses, and all but their indices, until dropped. */
size_t feedbacks_count(const struct feedbacks *feedbacks);
struct feedback *feedbacks_get(const struct feedbacks *feedbacks, size_t index);
struct feedback *feedbacks_find(const struct feedbacks *feedbacks, uint64_t id); /* Or NULL. */
struct feedback *feedbacks_annotated(const struct feedbacks *feedbacks, enum sp_cell_source source);

/* Returns the feedback with this identity, which is stale if it had to be added;
 * or NULL if the feedbacks is full. */
struct feedback *feedbacks_add(struct feedbacks *feedbacks,
                               const struct feedback_identity *identity);

/* Drops those that were never tried, then the least worthy, until `room` more fit. */
void feedbacks_make_room(struct feedbacks *feedbacks, size_t room);

/* The bytes that one pool may take. */
size_t feedbacks_pool_limit(const struct feedbacks *feedbacks);

uint64_t feedbacks_cells(const struct feedbacks *feedbacks); /* In all pools. */

/* Call after changing standings or priors, or adding feedbacks. */
void feedbacks_reweigh(struct feedbacks *feedbacks);
void feedbacks_reweigh_one(struct feedbacks *feedbacks, struct feedback *feedback);

enum feedbacks_filter { FEEDBACKS_ANY, FEEDBACKS_MAXIMISING, FEEDBACKS_NOT_MAXIMISING };

/* Whose turn it is; NULL if none can run. */
struct feedback *feedbacks_next(struct feedbacks *feedbacks, enum feedbacks_filter filter);

/* After a turn: moves the feedback back in the line, and retires the least worthy
 * if memory is over the limit. */
void feedbacks_charge(struct feedbacks *feedbacks, struct feedback *feedback, uint64_t spent_ns);

/* Counts an advance that was made outside its turns. */
void feedbacks_note_donor(struct feedbacks *feedbacks, const struct feedback *feedback);

/* A feedback with cells, drawn from those that advanced lately; or NULL. */
const struct feedback *feedbacks_draw_donor(const struct feedbacks *feedbacks, struct rng *rng);

/* The part of recent state time that went to the feedback at `index`. */
double feedbacks_share(const struct feedbacks *feedbacks, size_t index);

#endif
