/* intake.h: calibrates finds and puts them in the queue and its folder. A find is
 * first held, because no input can be run while a batch is being judged. */
#ifndef SP_ENGINE_STAGE_INTAKE_H
#define SP_ENGINE_STAGE_INTAKE_H

#include "sp_engine/corpus/queue.h"
#include "sp_engine/feedback/coverage.h"
#include "sp_engine/output/ledger.h"
#include "sp_engine/schedule/clock.h"
#include "sp_engine/stage/custom.h"

struct intake;

/* Borrows all of them. */
struct intake *intake_new(struct executor *executor, struct clock *clock, struct coverage *coverage,
                          struct queue *queue, struct ledger *ledger, struct custom *custom);
void intake_free(struct intake *intake); /* Accepts NULL. */

/* Copies the run's input and hits; the origin's strings are borrowed until
 * intake_settle(). A NULL origin means that the folder holds the file already.
 * Without `calibrate`, the run must have been timed. */
void intake_hold(struct intake *intake, const struct exec_result *run, const struct origin *origin,
                 uint32_t depth, bool calibrate);

/* Holds the place of a file in the folder that cannot be used. */
void intake_hold_gap(struct intake *intake);

/* Admits all that is held, in order. The executor's batch must be empty. */
void intake_settle(struct intake *intake);

uint64_t intake_spent_ns(const struct intake *intake);

#endif
