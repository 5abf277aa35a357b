/* roster.h: all feedbacks of a campaign, and whose turn it is. Each gets time in
 * proportion to its weight. Their number and their memory are bounded. */
#ifndef SP_ENGINE_FEEDBACK_ROSTER_H
#define SP_ENGINE_FEEDBACK_ROSTER_H

#include "sp_engine/feedback/feedback.h"

#define ROSTER_LIMIT 8192

struct roster;

/* Starts with the two feedbacks that stand for annotations, each with a pool. */
struct roster *roster_new(size_t memory_limit);
void roster_free(struct roster *roster); /* Accepts NULL. */

/* Feedbacks keep their addresses, and all but their indices, until dropped. */
size_t roster_count(const struct roster *roster);
struct feedback *roster_get(const struct roster *roster, size_t index);
struct feedback *roster_find(const struct roster *roster, uint64_t id); /* Or NULL. */
struct feedback *roster_hinted(const struct roster *roster, enum sp_cell_source source);

/* Returns the feedback with this identity, which is stale if it had to be added;
 * or NULL if the roster is full. */
struct feedback *roster_add(struct roster *roster, const struct feedback_identity *identity);

/* Drops those that were never tried, then the least worthy, until `room` more fit. */
void roster_make_room(struct roster *roster, size_t room);

/* The bytes that one pool may take. */
size_t roster_pool_limit(const struct roster *roster);

uint64_t roster_cells(const struct roster *roster); /* In all pools. */

/* Call after changing standings or priors, or adding feedbacks. */
void roster_reweigh(struct roster *roster);
void roster_reweigh_one(struct roster *roster, struct feedback *feedback);

enum roster_filter { ROSTER_ANY, ROSTER_MAXIMISING, ROSTER_NOT_MAXIMISING };

/* Whose turn it is; NULL if none can run. */
struct feedback *roster_next(struct roster *roster, enum roster_filter filter);

/* After a turn: moves the feedback back in the line, and retires the least worthy
 * if memory is over the limit. */
void roster_charge(struct roster *roster, struct feedback *feedback, uint64_t spent_ns);

/* Counts an advance that was made outside its turns. */
void roster_note_donor(struct roster *roster, const struct feedback *feedback);

/* A feedback with cells, drawn from those that advanced lately; or NULL. */
const struct feedback *roster_draw_donor(const struct roster *roster, struct rng *rng);

/* The part of recent state time that went to the feedback at `index`. */
double roster_share(const struct roster *roster, size_t index);

#endif
