/* baselines.h: the two selections that ours is compared with. Neither uses the scores. */
#ifndef SP_ENGINE_KINDS_BASELINES_H
#define SP_ENGINE_KINDS_BASELINES_H

#include "sp_engine/kinds/proposals.h"

/* That of "SandPuppy: Deep-State Fuzzing Guided by Automatic Detection of State-Representative
 * Variables". */
void propose_as_published(struct proposals *proposals);

/* A few candidates whose variables, kinds and priors are drawn from `seed`. */
void propose_at_random(struct proposals *proposals, uint64_t seed);

#endif
