/* calibration.h: runs each find again, to time it, to spot unstable edges and to audit a
 * rewound run, then adds it to the queue and its folder. Finds are held until their batch is over,
 * because no input can be run from within the executor's callback. */
#ifndef SP_ENGINE_EVALUATE_CALIBRATION_H
#define SP_ENGINE_EVALUATE_CALIBRATION_H

#include "sp_engine/corpus/queue.h"
#include "sp_engine/evaluate/coverage.h"
#include "sp_engine/mutators/custom.h"
#include "sp_engine/output/ledger.h"
#include "sp_engine/schedule/clock.h"

struct calibration;

/* Borrows all of them. */
struct calibration *calibration_new(struct executor *executor, struct clock *clock,
                                    struct coverage *coverage, struct queue *queue,
                                    struct ledger *ledger, struct custom *custom);
void calibration_free(struct calibration *calibration); /* Accepts NULL. */

/* Called within the executor's callback for a repeat that crashed or timed out although the
 * first run did not. The origin's strings are static. */
typedef void calibration_fault_handler(void *context, const struct exec_result *run,
                                       const struct origin *origin);

/* Must be called before the first calibration_settle(). */
void calibration_on_fault(struct calibration *calibration, calibration_fault_handler *handler,
                          void *context);

/* Copies the run's input and hits; the origin's strings are borrowed until
 * calibration_settle(). Without `calibrate`, the run must have been timed. */
void calibration_hold(struct calibration *calibration, const struct exec_result *run,
                      const struct origin *origin, uint32_t depth, bool calibrate);

/* Likewise for a file that queue/ holds already, whose `id` is a gap in the queue. */
void calibration_hold_saved(struct calibration *calibration, const struct exec_result *run,
                            uint32_t id, bool calibrate);

/* Calibrates and queues the held finds, in order. The executor's batch must be empty. */
void calibration_settle(struct calibration *calibration);

uint64_t calibration_spent_ns(const struct calibration *calibration);

#endif
