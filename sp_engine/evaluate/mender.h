/* mender.h: lets mutants past the checksums that are known, and mends those that find something.
 *
 * The target is told to pass a known checksum whatever its operands, so a mutant costs one run as
 * usual. Such a run is forgiven, and is never believed. If it looked new or failed, its input is
 * held here and mended, and only the run of the mended input is judged. */
#ifndef SP_ENGINE_EVALUATE_MENDER_H
#define SP_ENGINE_EVALUATE_MENDER_H

#include "sp_engine/exec/exec.h"
#include "sp_mutate/checksum.h"

struct mender;

struct mender *mender_new(struct executor *executor, size_t max_size); /* Borrows the executor. */
void mender_free(struct mender *mender);                               /* Accepts NULL. */

/* Whether the compare there is no known checksum, has not been given up, and would fit. */
bool mender_wants(const struct mender *mender, uint32_t place);
void mender_learn(struct mender *mender, struct checksum checksum);

/* Those in use. One is given up if its field can rarely be found, or if forgiving it is what
 * makes runs fail. */
uint32_t mender_checksums(const struct mender *mender);

/* Copies the input of a forgiven run. Call it from the executor's callback.
 *
 * It also takes a crash that was not forgiven itself, in a process where others were. If that does
 * not come again in a fresh process, forgiving may have done the damage, and is ended. */
void mender_hold(struct mender *mender, const struct exec_result *run, uint64_t tag);

/* Gets each run that needed nothing forgiven. Returning false drops the inputs that still wait. */
typedef bool mender_judge(void *context, const struct exec_result *run, uint64_t tag);

/* Mends the held inputs, in runs that have `flags` too. The executor's batch must be empty. */
void mender_settle(struct mender *mender, unsigned flags, mender_judge *judge, void *context);

#endif
