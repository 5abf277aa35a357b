/* inference.h: the state side of a campaign: its epochs, its feedbacks' turns and
 * its files. With inference off, it still serves hand-written annotations. */
#ifndef SP_ENGINE_STAGE_INFERENCE_H
#define SP_ENGINE_STAGE_INFERENCE_H

#include "sp_engine/stage/engine.h"
#include "sp_engine/sync/sync.h"

struct inference;

/* Call before the seeds run, so that their annotations count. Borrows both. */
struct inference *inference_new(const struct engine *engine, const struct objective *objective);
void inference_free(struct inference *inference); /* Accepts NULL. */

/* Takes up what an earlier run in this folder had learnt. */
void inference_resume(struct inference *inference);

/* Does what is due: the next epoch, an exchange with peers, the files. */
void inference_tend(struct inference *inference, const struct sync *sync);

/* Gives a feedback a turn, if state is due one and has any. If not, the caller
 * gives edges a turn and then calls inference_count_edge_turn(). */
bool inference_turn(struct inference *inference);
void inference_count_edge_turn(struct inference *inference);

/* Writes the checkpoint, sp_state.json and ijon_max/. */
void inference_save(struct inference *inference);

/* Fills in the part of `status` that is about state. */
void inference_describe(const struct inference *inference, struct status *status);

#endif
