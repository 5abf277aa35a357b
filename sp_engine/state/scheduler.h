/* scheduler.h: which feedback gets state's next turn. It picks a variable first and then one of
 * that variable's feedbacks, each time with the estimator of arms.h. A variable is believed in as
 * much as its best feedback, and is charged and paid for all of them. It runs no input, and the
 * time is passed in. */
#ifndef SP_ENGINE_STATE_SCHEDULER_H
#define SP_ENGINE_STATE_SCHEDULER_H

#include "sp_engine/kinds/candidates.h"
#include "sp_engine/state/feedbacks.h"

struct scheduler;

/* Borrows the feedbacks, and gives turns to those whose kinds have a bit in `kinds`. */
struct scheduler *scheduler_new(struct feedbacks *feedbacks, unsigned kinds);
void scheduler_free(struct scheduler *scheduler); /* Accepts NULL. */

/* Call whenever the plan has changed, before anything else. The candidates are borrowed until the
 * next call; without any, only annotations run. */
void scheduler_follow(struct scheduler *scheduler, struct candidates *candidates);

/* Returns NULL if no feedback can run. It may add feedbacks, and drop others to make room. */
struct feedback *scheduler_pick(struct scheduler *scheduler, uint64_t now_ns);

/* How long its turn should last, if the stage was given `budget_ns`. */
uint64_t scheduler_turn_ns(const struct scheduler *scheduler, const struct feedback *feedback,
                           uint64_t budget_ns);

/* Ends the turn of the feedback last picked, and widens it if it has saturated. */
void scheduler_charge(struct scheduler *scheduler, struct feedback *feedback,
                      struct outcome outcome, struct harvest harvest, uint64_t now_ns);

#endif
